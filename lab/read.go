package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hba2c/hba2c/internal/suggest"
)

// MaxFileSize is the largest file that Load reads, in bytes.
const MaxFileSize = 512 << 20

// keys gives how deeply each key's lists are nested.
var keys = map[string]int{"gamma": 0, "transitions": 3, "rewards": 2, "features": 2, "start": 1}

// Load reads an MDP's JSON file. An error gives the line and the entry.
func Load(path string) (*MDP, error) { return load(path, Parse) }

// LoadLogits reads a policy for m from a JSON matrix, [state][action].
func (m *MDP) LoadLogits(path string) ([][]float64, error) { return load(path, m.parseLogits) }

func load[T any](path string, parse func([]byte) (T, error)) (result T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return result, err
	}
	var data bytes.Buffer
	if info.Size() <= MaxFileSize {
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil { // a pipe has no size
			return result, err
		}
	}
	if max(info.Size(), int64(data.Len())) > MaxFileSize {
		return result, fmt.Errorf("%s is larger than the limit of %d MB", path, MaxFileSize>>20)
	}
	if result, err = parse(data.Bytes()); err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// Parse reads an MDP from JSON.
func Parse(data []byte) (*MDP, error) {
	r := newReader(data)
	if err := r.finish(r.object()); err != nil {
		return nil, err
	}
	for _, key := range []string{"gamma", "transitions", "rewards"} {
		if r.values[key] == nil {
			return nil, fmt.Errorf("the key %q is missing, or null", key)
		}
	}
	d := Definition{Gamma: r.values["gamma"].numbers[0], Rewards: r.values["rewards"].table(), Features: r.values["features"].table()}
	for _, state := range r.values["transitions"].lists {
		d.Transitions = append(d.Transitions, state.table())
	}
	if start := r.values["start"]; start != nil {
		d.Start = start.numbers
	}
	m, err := New(d)
	return m, r.locate(err)
}

func (m *MDP) parseLogits(data []byte) ([][]float64, error) {
	r := newReader(data)
	logits, err := r.value(entry{key: "logits"}, 2)
	if err := r.finish(err); err != nil {
		return nil, err
	}
	r.values["logits"] = logits
	return logits.table(), r.locate(m.checkLogits(logits.table()))
}

// A node is a number, a list of numbers or a list of lists, and where it starts.
type node struct {
	offset  int64
	numbers []float64
	lists   []*node
}

func (n *node) table() [][]float64 {
	if n == nil {
		return nil
	}
	table := make([][]float64, len(n.lists))
	for i, row := range n.lists {
		table[i] = row.numbers
	}
	return table
}

// A reader goes token by token, which is several times as fast as reflection,
// and can stop as soon as a file passes a limit.
type reader struct {
	*jsontext.Decoder
	data    []byte
	values  map[string]*node
	row     []float64
	entries int // read so far
}

func newReader(data []byte) *reader {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	return &reader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data)), data: data, values: map[string]*node{}}
}

func (r *reader) object() error {
	if token, err := r.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("an MDP is a JSON object, with the keys gamma, transitions and rewards")
	}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key := token.String()
		depth, known := keys[key]
		switch {
		case !known:
			names := []string{"gamma", "transitions", "rewards", "features", "start"}
			return fmt.Errorf("unknown key %.40q: did you mean %q? The keys are %s", key, suggest.Nearest(key, names), strings.Join(names, ", "))
		case r.PeekKind() == 'n': // null is as good as absent
			err = r.SkipValue()
		default:
			r.values[key], err = r.value(entry{key: key}, depth)
		}
		if err != nil {
			return err
		}
	}
}

// value reads lists that are nested that deeply.
func (r *reader) value(e entry, depth int) (*node, error) {
	if depth == 0 {
		x, err := r.number()
		return &node{offset: r.InputOffset(), numbers: []float64{x}}, e.name(err)
	}
	if token, err := r.ReadToken(); err != nil {
		return nil, err
	} else if token.Kind() != '[' {
		return nil, e.errorf("must be a list of %snumbers", strings.Repeat("lists of ", depth-1))
	}
	n := &node{offset: r.InputOffset()}
	r.row = r.row[:0]
	for i := 0; r.PeekKind() != ']'; i++ {
		if r.entries++; i == MaxStates || r.entries > MaxTransitions+3*MaxStates*MaxStates {
			return nil, e.errorf("passes the limit of %d states, %d actions and %d transition probabilities", MaxStates, MaxActions, MaxTransitions)
		}
		if depth == 1 {
			x, err := r.number()
			if r.row = append(r.row, x); err != nil {
				return nil, e.at(i).name(err)
			}
			continue
		}
		list, err := r.value(e.at(i), depth-1)
		if n.lists = append(n.lists, list); err != nil {
			return nil, err
		}
	}
	if depth == 1 {
		n.numbers = append([]float64{}, r.row...)
	}
	_, err := r.ReadToken()
	return n, err
}

var errNotNumber = errors.New("must be a finite number, without quotes or brackets")

func (r *reader) number() (float64, error) {
	text, err := r.ReadValue()
	if err != nil {
		return 0, err
	}
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, errNotNumber
	}
	return x, nil
}

// name says which entry was not a number.
func (e entry) name(err error) error {
	if errors.Is(err, errNotNumber) {
		return e.errorf("%v", err)
	}
	return err
}

// finish adds the line to an error of reading, or else checks that nothing follows.
func (r *reader) finish(err error) error {
	if err == nil {
		if _, err = r.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
		return r.atLine(r.InputOffset(), errors.New("more text follows the end of the JSON"))
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case slices.Contains(r.data[:min(4, len(r.data))], 0):
		return errors.New("this is not UTF-8 text: save it as UTF-8, not UTF-16")
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return r.atLine(syntax.ByteOffset, fmt.Errorf("the key %q appears twice", syntax.JSONPointer.LastToken()))
	case isSyntax:
		return r.atLine(syntax.ByteOffset, fmt.Errorf(
			"not JSON: %w (write numbers as 0.5, 1000000 or 1e6, with no comments or trailing commas)", syntax.Err))
	}
	return r.atLine(r.InputOffset(), err)
}

// locate adds the line of the list that an EntryError is about.
func (r *reader) locate(err error) error {
	e, ok := errors.AsType[*EntryError](err)
	if !ok {
		return err
	}
	n := r.values[e.Key]
	for _, i := range e.Index {
		if i < len(n.lists) {
			n = n.lists[i]
		}
	}
	return r.atLine(n.offset, err)
}

func (r *reader) atLine(offset int64, err error) error {
	return fmt.Errorf("line %d: %w", 1+bytes.Count(r.data[:offset], []byte("\n")), err)
}
