package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/hba2c/hba2c"
)

// A meter shows how far a job has got: as a bar on a terminal, and elsewhere as
// plain lines that grow further apart, so that a log stays short.
type meter struct {
	out          io.Writer
	total        int64
	unit         string
	bar          *progressbar.ProgressBar
	began, shown time.Time
}

func newMeter(out io.Writer, total int64, unit string) *meter {
	m := &meter{out: out, total: total, unit: unit, began: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		m.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(true), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
	return m
}

// due reports whether show would show anything now.
func (m *meter) due() bool {
	pause := 50 * time.Millisecond
	if m.bar == nil {
		pause = min(max(m.shown.Sub(m.began)/4, 250*time.Millisecond), time.Minute)
	}
	return time.Since(m.shown) >= pause
}

// show says that done of the total are done, if it is time to. Progress that
// cannot be shown is no reason to stop a job, so errors are dropped.
func (m *meter) show(done int64, note string) {
	if !m.due() {
		return
	}
	if m.shown = time.Now(); m.bar == nil {
		fmt.Fprintf(m.out, "%s of %s %s  %s\n", humanize.Comma(done), humanize.Comma(m.total), m.unit, note)
		return
	}
	m.bar.Describe(note)
	_ = m.bar.Set64(min(done, m.total))
}

func (m *meter) close() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
}

// progress is the Recorder that shows a run on a meter.
type progress struct {
	*meter
	from int64 // the step that this process started at
	note string
}

func newProgress(out io.Writer, from, total int64) *progress {
	return &progress{meter: newMeter(out, total, "steps"), from: from}
}

func (p *progress) Record(m hba2c.Metrics) error {
	if !math.IsNaN(m.EvalReturn) {
		p.note = fmt.Sprintf("greedy return %.5g", m.EvalReturn)
	}
	return nil
}

func (p *progress) Frame(t *hba2c.Trainer) error {
	if t.Steps() > p.from {
		p.show(t.Steps(), p.note)
	}
	return nil
}
