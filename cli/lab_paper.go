package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hba2c/hba2c/lab/claims"
)

type labPaperCmd struct {
	Out   string `placeholder:"DIR" help:"A new or empty folder for the page and its plots (default: lab-paper, then lab-paper-2, ...)."`
	Force bool   `help:"Write into a folder that is not empty, replacing files of the same names."`
	Seed  count  `placeholder:"N" help:"Chooses the MDPs and the runs (default: 0)."`
	Quick bool   `help:"Take seconds, with experiments too small to trust."`
}

// A labPaperResult is what `lab paper` prints with --json.
type labPaperResult struct {
	Page string `json:"page"`
	*claims.Report
}

func (c *labPaperCmd) Run(a *app) error {
	dir, err := c.folder()
	if err != nil {
		return err
	}
	meter := newMeter(a.stderr, int64(claims.Experiments), "experiments")
	report, err := claims.Run(a.ctx, claims.Settings{Seed: int64(c.Seed), Quick: c.Quick, Progress: func(p claims.Progress) {
		meter.show(int64(p.Done), fmt.Sprintf("%s: run %d", p.Experiment, p.Runs))
	}})
	if meter.close(); err != nil {
		return err
	}
	if err := report.Save(dir); err != nil {
		return err
	}
	var text sheet
	for _, f := range report.Findings {
		text.line("%s\t%s", f.Claim, f.Verdict)
	}
	page := filepath.Join(dir, claims.PageFile)
	text.line("\nThe checks and the plots are in %s", page)
	return a.result(labPaperResult{page, report}, text.String())
}

// folder is made before the experiments, so that a bad path costs no time.
func (c *labPaperCmd) folder() (string, error) {
	for n, dir := 2, "lab-paper"; c.Out == ""; n, dir = n+1, fmt.Sprint("lab-paper-", n) {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(c.Out)
	if len(entries) > 0 && !c.Force {
		return "", fmt.Errorf("%s is not empty: choose another --out, or add --force to replace the page and the plots in it", c.Out)
	}
	return c.Out, err
}
