// Package report writes the page that explains how runs went.
package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/animation"
	"github.com/hba2c/hba2c/internal/page"
)

// A Camera films a policy on its task.
type Camera func(*hba2c.Policy) (animation.Clip, error)

// Page describes one run or more. Without a camera it has no animations.
func Page(runs []*Run, camera Camera) *page.Page {
	tasks := groupBy(runs, func(r *Run) string { return fmt.Sprint(r.task(), r.policy.Spec().Observation) })
	title := runs[0].task()
	if len(tasks) > 1 {
		title = fmt.Sprintf("%d runs on %d tasks", len(runs), len(tasks))
	} else if len(runs) > 1 {
		title = fmt.Sprintf("%d runs on %s", len(runs), title)
	}
	p := page.New(title)
	addFindings(p, runs)
	addStates(p, runs)
	addOverview(p, runs, len(tasks) > 1)
	for _, runs := range tasks {
		heading := p.Section
		if len(tasks) > 1 {
			p.Section(runs[0].task())
			heading = p.Subsection
		}
		o := newOverlay(runs)
		heading("Learning")
		o.add(p, learningPanels)
		if camera != nil {
			addAnimation(p, runs, camera)
		}
		heading("The critic")
		o.add(p, criticPanels)
		heading("What the critic looks at")
		addInfluence(p, runs)
		heading("The actor, and speed")
		o.add(p, actorPanels)
		heading("Settings")
		addSettings(p, runs)
	}
	return p
}

func addFindings(p *page.Page, runs []*Run) {
	type found struct {
		Finding
		run *Run
	}
	var all []found
	for _, r := range runs {
		for _, f := range r.Findings {
			all = append(all, found{f, r})
		}
	}
	for _, same := range groupBy(all, func(f found) string { return f.Title + f.Advice }) {
		text := same[0].Evidence + " " + same[0].Advice
		if len(runs) > 1 {
			text = "In " + same[0].run.name + ": " + text
		}
		if len(same) > 1 {
			text += " Also in " + listNames(same[1:], func(f found) *Run { return f.run }) + "."
		}
		p.Notice(page.Bad, same[0].Title, text)
	}
	if len(all) == 0 && slices.ContainsFunc(runs, (*Run).judged) {
		p.Notice(page.Good, "Nothing looks wrong.", "The checks are for a missing reward, collapsed entropy, a critic that explains nothing, actions stuck at a bound, and a return that does not improve. A run that reached its goal passes them all.")
	}
}

func (r *Run) judged() bool {
	return len(r.rows) >= fewestRows || r.reachedGoal() || len(r.Findings) > 0
}

// addStates says where the page knows less than it would of a long, finished run.
func addStates(p *page.Page, runs []*Run) {
	note := func(title, text string, applies func(*Run) bool) {
		which := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return !applies(r) })
		if len(which) == 0 {
			return
		}
		if len(runs) > 1 {
			text = listNames(which, func(r *Run) *Run { return r }) + ": " + strings.ToLower(text[:1]) + text[1:]
		}
		p.Notice(page.Info, title, text)
	}
	note("Unfinished.", "Training was stopped, or is still going. The animation and the critic's inputs are from the last checkpoint.",
		func(r *Run) bool { return !r.finished })
	note("Too early to judge.", fmt.Sprintf("There are fewer than %d rows of metrics.", fewestRows),
		func(r *Run) bool { return !r.judged() })
	note("Short of the goal.", "No evaluation has reached the target, or the task's threshold.",
		func(r *Run) bool { return r.finished && r.goal() != nil && !r.reachedGoal() })
	for _, r := range runs {
		if r.warning != "" {
			p.Notice(page.Warning, "A checkpoint could not be used.", r.warning+".")
		}
	}
}

func listNames[T any](items []T, run func(T) *Run) string {
	const most = 6
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, run(item).name)
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}

func addOverview(p *page.Page, runs []*Run, withTask bool) {
	table := page.Table{Head: []string{"Run", "Best evaluation", "Goal", "Steps", "Training", "Task"}}
	for _, r := range runs {
		best, goal, level := "none yet", "none", page.Info
		if !math.IsNaN(r.best()) {
			best = fmt.Sprintf("%.5g", r.best())
		}
		if r.goal() != nil {
			goal = fmt.Sprintf("%g", *r.goal())
		}
		if r.reachedGoal() {
			level = page.Good
		} else if len(r.Findings) > 0 {
			level = page.Bad
		}
		steps := humanize.Comma(max(r.last().Steps, r.savedAt))
		if !r.finished && r.last().Steps < r.config.Steps {
			steps += " of " + humanize.Comma(r.config.Steps)
		}
		seconds := humanize.FtoaWithDigits(r.last().TrainSeconds, 2) + "\u00a0s"
		table.Rows, table.Levels = append(table.Rows, []string{r.name, best, goal, steps, seconds, r.task()}), append(table.Levels, level)
	}
	if !withTask {
		table.Head = table.Head[:5]
		for i := range table.Rows {
			table.Rows[i] = table.Rows[i][:5]
		}
	}
	if len(runs) > mostColours {
		table.Title, table.Folded = fmt.Sprintf("All %d runs", len(runs)), true
	}
	p.Table(table)
}

// addAnimation films the run that evaluated best.
func addAnimation(p *page.Page, runs []*Run, camera Camera) {
	best := slices.MaxFunc(runs, func(a, b *Run) int { return cmp.Compare(a.best(), b.best()) })
	clip, err := camera(best.policy)
	if err != nil {
		lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
		if len(lines) > 2 { // the ends of a Python traceback say enough
			lines = []string{lines[0], lines[len(lines)-1]}
		}
		p.Notice(page.Info, "There is no animation:", strings.Join(lines, " "))
		return
	}
	p.GIF("The policy at work", fmt.Sprintf("The best policy of run %s, saved at step %s, in %v.", best.name, humanize.Comma(best.savedAt), clip), clip.GIF)
}
