package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/rundir"
)

type exportCmd struct {
	Path string `arg:"" name:"run" help:"A run folder, or a policy file."`
	ONNX string `name:"onnx" required:"" placeholder:"FILE" help:"The model to write. An existing file is replaced only if its name ends in .onnx."`
}

func (c *exportCmd) Run(a *app) error {
	if err := c.checkOutput(); err != nil {
		return err
	}
	policy, err := rundir.LoadPolicy(c.Path)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(c.ONNX, policy.WriteONNX); err != nil {
		return err
	}
	return a.result(map[string]string{"onnx": c.ONNX}, fmt.Sprintf("Wrote %s\n", c.ONNX))
}

// checkOutput lets a model replace an earlier model or an empty file, and nothing else.
func (c *exportCmd) checkOutput() error {
	name := strings.ToLower(filepath.Base(c.ONNX))
	old, err := os.Stat(c.ONNX)
	source, _ := os.Stat(c.Path) // reading it reports any failure
	switch {
	case c.ONNX == "":
		return usagef("--onnx needs the name of a file")
	case slices.Contains(rundir.Files, name):
		return usagef("--onnx %s is the name of one of a run's own files: choose another", c.ONNX)
	case err != nil: // there is nothing to lose
		return nil
	case !old.Mode().IsRegular():
		return usagef("--onnx %s is a folder or a device: name a file", c.ONNX)
	case os.SameFile(old, source):
		return usagef("--onnx %s is the policy itself: choose another name", c.ONNX)
	case filepath.Ext(name) != ".onnx" && (old.Size() > 0 || strings.HasPrefix(name, ".")): // a run's lock is empty
		return usagef("--onnx %s exists, and its name does not end in .onnx: remove it, or choose another name", c.ONNX)
	}
	return nil
}
