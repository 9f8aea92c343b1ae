//go:build !linux

package gym

import (
	"os"
	"time"
)

// newLinger leaves all waiting to Go's scheduler.
func newLinger(*os.File) func(time.Duration) { return func(time.Duration) {} }
