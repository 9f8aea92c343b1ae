package cli

import (
	"fmt"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/rundir"
)

type exportCmd struct {
	Path string `arg:"" name:"run" help:"A run folder, or a policy file."`
	ONNX string `name:"onnx" required:"" placeholder:"FILE" help:"The model to write. An existing file is replaced only if its name ends in .onnx."`
}

func (c *exportCmd) Run(a *app) error {
	if err := checkOutput("--onnx", c.ONNX, ".onnx", c.Path); err != nil {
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
