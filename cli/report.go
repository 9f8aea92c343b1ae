package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/animation"
	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/page"
	"github.com/hba2c/hba2c/internal/report"
)

type reportCmd struct {
	Dirs        []string `arg:"" name:"run" help:"Run folders. Those of one task are overlaid."`
	Out         string   `placeholder:"FILE.html" help:"The page (default: report.html, in the run's folder if there is one run)."`
	NoAnimation bool     `help:"Do not open the tasks to film their policies."`
	pythonFlags
}

// A reportResult is what `report` prints with --json.
type reportResult struct {
	Report   string           `json:"report"`
	Findings []report.Finding `json:"findings"`
}

func (c *reportCmd) Run(a *app) error {
	runs, err := report.Load(c.Dirs)
	if err != nil {
		return err
	}
	path, err := c.path()
	if err != nil {
		return err
	}
	var camera report.Camera
	if !c.NoAnimation {
		camera = func(policy *hba2c.Policy) (clip animation.Clip, err error) {
			task, err := a.openTask(policy.Spec().Name, policy.Spec().Args, c.pythonFlags, 1)
			if err == nil {
				clip, err = a.film(policy, task, 0)
				err = errors.Join(err, task.close())
			}
			if err != nil {
				a.say("Note: there is no animation: %v", err)
			}
			return clip, err
		}
	}
	p := report.Page(runs, camera)
	if err := a.ctx.Err(); err != nil {
		return err
	}
	if err := p.Save(path); err != nil {
		return err
	}
	result := reportResult{path, []report.Finding{}}
	for _, run := range runs {
		for _, f := range run.Findings {
			result.Findings = append(result.Findings, f)
			a.say("%s: %s", f.Run, f.Title)
		}
	}
	return a.result(result, path+"\n")
}

// path replaces a file that the user did not name only if it is an earlier page.
func (c *reportCmd) path() (string, error) {
	if c.Out != "" {
		return c.Out, prepareOutput("--out", c.Out, ".html", c.Dirs[0])
	}
	path := "report.html"
	if len(c.Dirs) == 1 {
		path = filepath.Join(c.Dirs[0], path)
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if !page.IsPage(file) {
			return "", usagef("%s exists, and is not an earlier report: name the page with --out", path)
		}
	}
	return path, nil
}

func (a *app) film(policy *hba2c.Policy, t *task, seed int64) (animation.Clip, error) {
	env := t.newEnv()
	clip, err := animation.Record(a.ctx, policy, env, seed)
	if closer, ok := env.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	return clip, err
}

func (a *app) saveGIF(path string, policy *hba2c.Policy, t *task, seed int64) error {
	clip, err := a.film(policy, t, seed)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(path, clip.GIF); err != nil {
		return err
	}
	a.say("%s shows %v.", path, clip)
	return nil
}
