// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work spent on a name that cannot be a typo.
const longest = 200

// Nearest returns the known name closest to typed, ignoring case, or "" if
// there are no names. A name that contains what was typed wins over any other.
func Nearest(typed string, known []string) string {
	typed = strings.ToLower(typed[:min(len(typed), longest)])
	best, least := "", 0
	for _, name := range known {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if !strings.Contains(lower, typed) {
			distance += longest
		}
		if best == "" || distance < least {
			best, least = name, distance
		}
	}
	return best
}
