package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hba2c/hba2c/internal/rundir"
)

// checkOutput lets the file that a flag names replace one of its own kind or an
// empty one, and nothing else. The input is what the command reads.
func checkOutput(flag, path, extension, input string) error {
	name := strings.ToLower(filepath.Base(path))
	old, err := os.Stat(path)
	source, _ := os.Stat(input) // reading it reports any failure
	switch {
	case path == "":
		return usagef("%s needs the name of a file", flag)
	case slices.Contains(rundir.Files, name):
		return usagef("%s %s is the name of one of a run's own files: choose another", flag, path)
	case err != nil: // there is nothing to lose
		return nil
	case !old.Mode().IsRegular():
		return usagef("%s %s is a folder or a device: name a file", flag, path)
	case os.SameFile(old, source):
		return usagef("%s %s is the policy itself: choose another name", flag, path)
	case filepath.Ext(name) != extension && (old.Size() > 0 || strings.HasPrefix(name, ".")): // a run's lock is empty
		return usagef("%s %s exists, and its name does not end in %s: remove it, or choose another name", flag, path, extension)
	}
	return nil
}

// prepareOutput is checkOutput, and also makes the file's folder.
func prepareOutput(flag, path, extension, input string) error {
	if err := checkOutput(flag, path, extension, input); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(path), 0o777)
}
