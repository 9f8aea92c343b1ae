package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hba2c/hba2c"
)

var suffixes = strings.NewReplacer("k", "e3", "K", "e3", "M", "e6", "G", "e9", "B", "e9")

// ParseNumber reads 12, 0.5, 1e6, 1_000_000 or 1M. It returns an int64 or a float64.
func ParseNumber(text string) (any, error) {
	plain := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if n, err := strconv.ParseInt(plain, 10, 64); err == nil {
		return n, nil
	}
	x, err := strconv.ParseFloat(suffixes.Replace(plain), 64)
	if err != nil {
		return nil, fmt.Errorf("%q is not a number such as 1000, 1e6, 1_000_000 or 1M", text)
	}
	return x, nil
}

// ParseCount is ParseNumber for a whole number that is not negative.
func ParseCount(text string) (int64, error) {
	number, err := ParseNumber(text)
	if x, ok := number.(float64); ok && x == math.Trunc(x) && math.Abs(x) <= 1<<53 {
		number = int64(x)
	}
	if n, ok := number.(int64); err != nil || ok && n >= 0 {
		return n, err
	}
	return 0, fmt.Errorf("%q is not a whole number from 0 up", text)
}

// SetText applies KEY=VALUE. The value is TOML, except that a word needs no
// quotes and a list no brackets.
func SetText(cfg *hba2c.Config, assignment string) error {
	key, text, ok := strings.Cut(assignment, "=")
	if key, text = strings.TrimSpace(key), strings.TrimSpace(text); !ok || text == "" {
		return &hba2c.SettingError{Key: key, Problem: "write it as KEY=VALUE"}
	}
	if takesList := new(hba2c.Config).Set(key, []int{}) == nil; takesList && !strings.HasPrefix(text, "[") {
		text = "[" + text + "]"
	}
	var document struct{ Value any }
	if toml.Unmarshal([]byte("Value = "+text), &document) != nil {
		document.Value = text
	}
	return Set(cfg, key, document.Value)
}
