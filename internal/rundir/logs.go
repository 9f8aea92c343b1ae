package rundir

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/tensorboard"
)

// logs are metrics.csv and the event file, which has one record for each row.
type logs struct {
	table, events log
	lastSteps     int64
	flushedAt     time.Time
}

type log struct {
	*bufio.Writer
	file *os.File
}

// openLogs drops the rows after a checkpoint's steps, which the run will make again.
func openLogs(dir string, steps int64) (*logs, error) {
	rows, err := ReadMetrics(dir)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(m hba2c.Metrics) bool { return m.Steps > steps })
	l, table := new(logs), []byte(strings.Join(Columns, ",")+"\n")
	for _, m := range rows {
		table, l.lastSteps = appendRow(table, Values(m)), m.Steps
	}
	err = atomicfile.WriteBytes(filepath.Join(dir, MetricsFile), table)
	if err == nil {
		err = cmp.Or(l.table.open(dir, MetricsFile, os.O_APPEND), l.events.open(dir, EventsFile, 0))
	}
	if err == nil {
		err = l.matchEvents(rows)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *log) open(dir, name string, flags int) (err error) {
	l.file, err = os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE|flags, 0o666)
	l.Writer = bufio.NewWriterSize(l.file, 1<<16)
	return err
}

// matchEvents cuts the event file in place, since a running TensorBoard has it
// open, and makes up any records that it lacks.
func (l *logs) matchEvents(rows []hba2c.Metrics) error {
	records, size := tensorboard.Scan(l.events.file, 1+len(rows))
	if _, err := l.events.file.Seek(size, io.SeekStart); err != nil {
		return err
	}
	if err := l.events.file.Truncate(size); err != nil {
		return err
	}
	if records == 0 {
		l.events.put(tensorboard.AppendHeader(nil, time.Now()))
	}
	for _, m := range rows[max(records-1, 0):] {
		l.addEvent(m.Steps, Values(m))
	}
	return l.events.Flush()
}

// put leaves any failure for Flush to report.
func (l *log) put(data []byte) { _, _ = l.Write(data) }

func (l *logs) add(m hba2c.Metrics) error {
	if m.Steps <= l.lastSteps { // made again, after a stop in the middle of an evaluation
		return nil
	}
	l.lastSteps = m.Steps
	values := Values(m)
	l.table.put(appendRow(l.table.AvailableBuffer(), values))
	l.addEvent(m.Steps, values)
	if time.Since(l.flushedAt) < time.Second {
		return nil
	}
	return l.flush()
}

func (l *logs) addEvent(steps int64, values []float64) {
	scalars := make([]tensorboard.Scalar, 0, len(values))
	for i := 1; i < len(values); i++ {
		if math.Abs(values[i]) <= math.MaxFloat32 {
			scalars = append(scalars, tensorboard.Scalar{Tag: Columns[i], Value: values[i]})
		}
	}
	l.events.put(tensorboard.AppendScalars(l.events.AvailableBuffer(), time.Now(), steps, scalars))
}

func (l *logs) flush() error {
	l.flushedAt = time.Now()
	return cmp.Or(l.table.Flush(), l.events.Flush())
}

// sync leaves out the events, which can be made again from the table.
func (l *logs) sync() error { return cmp.Or(l.flush(), l.table.file.Sync()) }

// close has nothing to report: sync has written all that matters.
func (l *logs) close() {
	l.table.file.Close()
	l.events.file.Close()
}
