package cli

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/settings"
)

// A count is a flag that may be typed 1e6, 1_000_000 or 1M.
type count int64

func (c *count) UnmarshalText(text []byte) error {
	n, err := settings.ParseCount(string(text))
	*c = count(n)
	return err
}

// setCounts applies the flags that were given, by the keys of their settings.
func setCounts(cfg *hba2c.Config, flags map[string]*count) error {
	for _, s := range cfg.Settings() {
		if flag := flags[s.Key]; flag != nil {
			if err := cfg.Set(s.Key, int64(*flag)); err != nil {
				return err
			}
		}
	}
	return nil
}

// command writes a command line that a shell reads back as these words.
func (a *app) command(words ...string) string {
	return a.program + " " + shellescape.QuoteCommand(words)
}

// pathArgument keeps a path that starts with a dash from being read as a flag.
func pathArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// programName is how the user ran this program. Under `go run` the binary is
// gone afterwards, so it is the package that can be typed again.
func programName() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.Contains(filepath.ToSlash(os.Args[0]), "/go-build") {
		return shellescape.Quote(os.Args[0])
	}
	if dir, inside := strings.CutPrefix(info.Path, info.Main.Path+"/"); inside {
		return "go run ./" + dir
	}
	return "go run ."
}
