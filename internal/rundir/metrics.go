package rundir

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/textfile"
)

// maxMetricsSize holds millions of rows, where a billion steps make thousands.
const maxMetricsSize = 1 << 30

// Columns names the fields of hba2c.Metrics, in order. The first is the steps.
var Columns = func() (names []string) {
	for field := range reflect.TypeFor[hba2c.Metrics]().Fields() {
		names = append(names, field.Tag.Get("metric"))
	}
	return names
}()

// Values lists a row in the order of Columns.
func Values(m hba2c.Metrics) []float64 {
	row, values := reflect.ValueOf(m), make([]float64, len(Columns))
	for i := range values {
		if field := row.Field(i); field.CanInt() {
			values[i] = float64(field.Int())
		} else {
			values[i] = field.Float()
		}
	}
	return values
}

// appendRow leaves empty what was not measured.
func appendRow(dst []byte, values []float64) []byte {
	for _, x := range values {
		switch {
		case x == math.Trunc(x) && math.Abs(x) < 1e15:
			dst = strconv.AppendInt(dst, int64(x), 10)
		case math.Abs(x) <= math.MaxFloat64:
			dst = strconv.AppendFloat(dst, x, 'g', 9, 64)
		}
		dst = append(dst, ',')
	}
	return append(dst[:len(dst)-1], '\n')
}

// ReadMetrics reads a run's rows, without any last line that a kill cut short.
// A run that has no file yet has no rows.
func ReadMetrics(dir string) ([]hba2c.Metrics, error) {
	path := filepath.Join(dir, MetricsFile)
	text, err := textfile.Read(path, maxMetricsSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(text[:bytes.LastIndexByte(text, '\n')+1]))
	reader.TrimLeadingSpace = true
	records, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 {
		return nil, nil
	}
	if !slices.Contains(records[0], Columns[0]) {
		return nil, fmt.Errorf("%s: line 1 has no column %q among those that commas separate", path, Columns[0])
	}
	rows := make([]hba2c.Metrics, len(records)-1)
	for field, name := range Columns {
		column := slices.Index(records[0], name)
		for i, record := range records[1:] {
			x := math.NaN()
			if column >= 0 && (record[column] != "" || field == 0) {
				if x, err = strconv.ParseFloat(record[column], 64); err != nil {
					return nil, fmt.Errorf("%s, line %d: %s is %q, not a number", path, i+2, name, record[column])
				}
			}
			if into := reflect.ValueOf(&rows[i]).Elem().Field(field); into.CanFloat() {
				into.SetFloat(x)
			} else if !math.IsNaN(x) {
				into.SetInt(int64(x))
			}
		}
	}
	return rows, nil
}
