package learn

import (
	"os"
	"strconv"
	"strings"
)

var tuned = func() map[string]float64 {
	m := map[string]float64{}
	for _, kv := range os.Environ() {
		if k, v, _ := strings.Cut(kv, "="); strings.HasPrefix(k, "T_") {
			m[k[2:]], _ = strconv.ParseFloat(v, 64)
		}
	}
	return m
}()

func tune(name string, def float64) float64 {
	if v, ok := tuned[name]; ok {
		return v
	}
	return def
}

// Tune is temporary.
func Tune(name string, def float64) float64 { return tune(name, def) }
