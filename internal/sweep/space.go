package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/settings"
)

// An axis is a key of [grid], and its values.
type axis struct {
	settings.Entry
	values []any
}

// A span is a key of [search], and its range.
type span struct {
	settings.Entry
	low, high  float64
	log, whole bool
}

// vary adds a key to those that differ between trials.
func (f *file) vary(key string) error {
	switch _, own := ownKeys[key]; {
	case own:
		return fmt.Errorf("%q cannot be varied: it belongs above the first table of the file", key)
	case key == "seed":
		return errSeed
	case slices.Contains(neutralKeys, key):
		return fmt.Errorf("%q never changes the result, so it cannot be varied", key)
	case slices.Contains(f.Keys, key):
		return fmt.Errorf("%q is varied twice", key)
	}
	f.Keys = append(f.Keys, key)
	return nil
}

// checked returns a value as its setting holds it.
func checked(key string, value any) (any, error) {
	var cfg hba2c.Config
	err := settings.Set(&cfg, key, value)
	s, _ := findSetting(&cfg, key)
	return s.Value, err
}

func (f *file) readAxis(key string, e settings.Entry) (err error) {
	if err := f.vary(key); err != nil {
		return err
	}
	values, _ := e.Value.([]any)
	if len(values) == 0 {
		return fmt.Errorf("%q under [grid] needs a list of values to try, such as [1, 0.5]", key)
	}
	if len(values) > MaxTrials {
		return fmt.Errorf("%d values are above the limit of %d trials", len(values), MaxTrials)
	}
	for i := range values {
		if values[i], err = checked(key, values[i]); err != nil {
			return err
		}
	}
	e.Key = key
	f.axes = append(f.axes, axis{e, values})
	return checkDistinct(values, cell)
}

func (f *file) readSpan(key string, e settings.Entry) error {
	key, log := strings.CutSuffix(key, ".log")
	key, linear := strings.CutSuffix(key, ".linear")
	ends, _ := e.Value.([]any)
	if log == linear || len(ends) != 2 {
		return errors.New(`a key under [search] takes { linear = [LOW, HIGH] } or { log = [LOW, HIGH] }`)
	}
	if err := f.vary(key); err != nil {
		return err
	}
	e.Key = key
	s := span{Entry: e, log: log}
	for i, into := range []*float64{&s.low, &s.high} {
		end, err := checked(key, ends[i])
		if err != nil {
			return err
		}
		switch end := end.(type) {
		case int64:
			*into, s.whole = float64(end), true
		case float64:
			*into = end
		default:
			return fmt.Errorf("%q is not a number, so it belongs under [grid]", key)
		}
	}
	switch {
	case s.low >= s.high:
		return fmt.Errorf("the range of %q must rise, and goes from %g to %g", key, s.low, s.high)
	case log && s.low <= 0:
		return fmt.Errorf("a log range must be positive, and that of %q starts at %g", key, s.low)
	}
	f.spans = append(f.spans, s)
	return nil
}

// at is the value a share u of the way through the range.
func (s span) at(u float64) any {
	low, high := s.low, s.high
	if s.whole { // so that the ends are as likely as their neighbours
		low, high = low-0.5, high+0.5
	}
	x := low + u*(high-low)
	if s.log {
		x = low * math.Pow(high/low, u)
	}
	if s.whole {
		return int64(min(max(math.Round(x), s.low), s.high))
	}
	// Short enough to type, and fine enough for a narrow range such as gamma's.
	digits := 4 + max(0, int(math.Log10(math.Abs(x)/(high-low))+1))
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return min(max(x, low), high)
}

// points draws the search's values from a scrambled Halton sequence. More
// samples begin with the same points, and the order of the lines plays no part.
func (f *file) points() []map[string]any {
	if len(f.spans) == 0 {
		return []map[string]any{{}}
	}
	slices.SortFunc(f.spans, func(a, b span) int { return cmp.Compare(a.Key, b.Key) })
	unit := mat.NewDense(f.samples, len(f.spans), nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(len(f.spans), nil), Src: rand.NewPCG(0, 0)}.Sample(unit)
	points := make([]map[string]any, f.samples)
	for i := range points {
		points[i] = map[string]any{}
		for j, s := range f.spans {
			points[i][s.Key] = s.at(unit.At(i, j))
		}
	}
	return points
}

// checkSize refuses too many trials before any is made.
func (f *file) checkSize() error {
	switch {
	case len(f.spans) > 0 && f.samples == 0:
		return f.spans[0].Blame(errors.New("a [search] needs `samples` at the top: how many points to try"))
	case len(f.spans) == 0 && f.samples > 0:
		return f.entry("samples").Blame(errors.New("`samples` needs ranges under [search]"))
	}
	trials, culprit := float64(len(f.Envs)*len(f.Seeds))*float64(max(f.samples, 1)), f.entry("seeds")
	if f.samples > 0 {
		culprit = f.entry("samples")
	}
	for _, a := range f.axes {
		if trials <= MaxTrials {
			culprit = a.Entry
		}
		trials *= float64(len(a.values))
	}
	if trials > MaxTrials {
		return culprit.Blame(fmt.Errorf("the sweep has %.0f trials, above the limit of %d", trials, MaxTrials))
	}
	return nil
}

// expand crosses the grid with the search's points.
func (f *file) expand() error {
	if err := f.checkSize(); err != nil {
		return err
	}
	var blamed []settings.Entry // for a setting that does not go with the preset
	cells := 1
	for _, a := range f.axes {
		blamed, cells = append(blamed, a.Entry), cells*len(a.values)
	}
	for _, s := range f.spans {
		blamed = append(blamed, s.Entry)
	}
	blamed = append(blamed, f.entries...)
	seen := map[string]bool{}
	for _, values := range f.points() {
		for i := range cells {
			for _, a := range slices.Backward(f.axes) {
				values[a.Key], i = a.values[i%len(a.values)], i/len(a.values)
			}
			c, err := f.candidate(values, blamed)
			if err != nil {
				return err
			}
			if !seen[c.identity] { // whole numbers can be drawn twice
				seen[c.identity], f.Candidates = true, append(f.Candidates, c)
			}
		}
	}
	f.chooseFreshSeeds(f.freshCount)
	return nil
}

func (f *file) candidate(values map[string]any, blamed []settings.Entry) (c Candidate, err error) {
	c.Config = f.base
	for _, key := range f.Keys {
		if err := c.Config.Set(key, values[key]); err != nil {
			return c, err
		}
		c.Values = append(c.Values, values[key])
	}
	c.given = c.Config
	c.Config, err = settings.Resolve(c.given, blamed)
	c.identity = identity(c.Config)
	return c, err
}
