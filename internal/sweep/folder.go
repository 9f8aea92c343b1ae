package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/rundir"
	"github.com/hba2c/hba2c/internal/settings"
)

// What a sweep's folder holds.
const (
	ResultsFile  = "results.csv"
	FreshFile    = "fresh.csv"
	ReportFile   = "report.html"
	WinnerFile   = "best.toml"
	trialsFolder = "trials"
	freshFolder  = "fresh"
)

// A Sweep is a Plan that is carried out in a folder.
type Sweep struct {
	*Plan
	Dir         string
	Runner      Runner
	RetryFailed bool
	Say         func(format string, args ...any)
	// Meter starts showing the progress of that many trials.
	Meter func(total int) (show func(done int, note string), stop func())
}

// A batch is trials with their outcomes, which are nil while missing.
type batch struct {
	candidates []Candidate
	trials     []Trial
	outcomes   []*Outcome
}

// Run finishes the missing trials, runs the winner again on fresh seeds, and writes the results.
func (s *Sweep) Run(ctx context.Context) (*Summary, error) {
	lock, err := rundir.Lock(s.Dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	s.keepDefaults()
	main := &batch{candidates: s.Candidates, trials: s.trials(trialsFolder, s.Candidates, s.Seeds)}
	if err := s.claim(main.trials); err != nil {
		return nil, err
	}
	if err := s.finish(ctx, main, "The sweep", ResultsFile); err != nil {
		return nil, err
	}
	if allFailed(main.outcomes) {
		return nil, fmt.Errorf("every trial failed; %s has the errors. The first is: %s", s.path(ResultsFile), main.outcomes[0].Error)
	}
	summary := summarise(s.Plan, main.outcomes)
	winner := []Candidate{summary.Ranking[0].candidate}
	fresh := &batch{candidates: winner, trials: s.trials(freshFolder, winner, s.FreshSeeds)}
	if err := s.finish(ctx, fresh, "The winner on fresh seeds", FreshFile); err != nil {
		return nil, err
	}
	summary.confirm(fresh.outcomes)
	summary.listFailures(main, fresh)
	summary.Out, summary.Results, summary.Report, summary.Config = s.Dir, s.path(ResultsFile), s.path(ReportFile), s.path(WinnerFile)
	return summary, errors.Join(summary.page().Save(summary.Report), atomicfile.Write(summary.Config, func(w io.Writer) error {
		fmt.Fprintf(w, "# The winner of a sweep: %s. `train --config` takes this file.\n\n", s.label(winner[0]))
		return settings.Write(w, winner[0].Config)
	}))
}

func (s *Sweep) path(name string) string { return filepath.Join(s.Dir, name) }

// claim makes sure that the folder holds nothing but a part of this sweep.
func (s *Sweep) claim(trials []Trial) error {
	started, err := os.ReadDir(s.path(trialsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		for _, name := range []string{ResultsFile, FreshFile, ReportFile, WinnerFile} {
			if _, err := os.Lstat(s.path(name)); err == nil {
				return fmt.Errorf("%s is no sweep's folder, and its %s would be overwritten: choose another --out", s.Dir, name)
			}
		}
		err = os.Mkdir(s.path(trialsFolder), 0o777)
	}
	if err != nil {
		return err
	}
	planned := make(map[string]bool, len(trials))
	for _, t := range trials {
		planned[path.Base(t.Run)] = true
	}
	array, err := queuedArray(s.Dir)
	if err != nil {
		return err
	}
	strays := slices.DeleteFunc(started, func(e fs.DirEntry) bool {
		// Remove takes only an empty folder: a trial that was queued once, and never began.
		return !e.IsDir() || planned[e.Name()] || array == "" && os.Remove(s.path(path.Join(trialsFolder, e.Name()))) == nil
	})
	if len(strays) > 0 {
		return fmt.Errorf("%s holds %s that %s does not ask for, such as %s.\n"+
			"A sweep may gain seeds, tasks, values and samples; for any other change choose another --out",
			s.Dir, plural(len(strays), "trial"), s.File, path.Join(trialsFolder, strays[0].Name()))
	}
	if _, local := s.Runner.(Local); array != "" && local {
		return fmt.Errorf("the Slurm array %s is still working in %s: follow it with --slurm, or end it with `scancel --name=%[1]s`", array, s.Dir)
	}
	return nil
}

// finish runs what is missing of a batch. It writes the table even after an interrupt.
func (s *Sweep) finish(ctx context.Context, b *batch, title, table string) error {
	b.outcomes = make([]*Outcome, len(b.trials))
	missing, err := s.load(b, s.RetryFailed)
	if err != nil {
		return err
	}
	s.Say("%s: %s, %d to run.", title, plural(len(b.trials), "trial"), len(missing))
	if len(missing) > 0 {
		show, stop := s.Meter(len(missing))
		runErr := s.Runner.Run(ctx, s.Dir, missing, show)
		stop()
		if missing, err = s.load(b, false); runErr != nil {
			err = runErr
		} else if err == nil && len(missing) > 0 {
			err = fmt.Errorf("%s was removed while the sweep ran", s.path(missing[0].Run))
		}
	}
	return cmp.Or(atomicfile.Write(s.path(table), func(w io.Writer) error { return s.writeCSV(w, b) }), err)
}

// load reads the outcomes that a batch lacks, and returns the trials that have none.
func (s *Sweep) load(b *batch, dropFailed bool) (missing []Trial, err error) {
	for i, t := range b.trials {
		o := b.outcomes[i]
		if o == nil {
			o, err = readOutcome(s.path(t.Run))
		}
		if o != nil && o.failed() && dropFailed {
			o, err = nil, os.RemoveAll(s.path(t.Run))
		}
		if err != nil {
			return nil, err
		}
		if b.outcomes[i] = o; o == nil {
			missing = append(missing, t)
		}
	}
	return missing, nil
}
