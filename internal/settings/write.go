package settings

import (
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hba2c/hba2c"
)

// Write writes a resolved Config as a file that Read and Apply take, with each
// setting explained.
func Write(w io.Writer, cfg hba2c.Config) error {
	var out strings.Builder
	table := ""
	for _, s := range cfg.Settings() {
		if s.Value == nil || s.Only != "" && s.Only != cfg.Preset {
			continue
		}
		key := s.Key
		if group, name, nested := strings.Cut(key, "."); nested {
			if key = name; group != table {
				table = group
				fmt.Fprintf(&out, "\n[%s]\n", table)
			}
		}
		line, err := toml.Marshal(map[string]any{key: s.Value})
		if err != nil {
			return err
		}
		fmt.Fprintf(&out, "# %s\n%s", s.Help, line)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
