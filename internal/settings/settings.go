// Package settings reads and writes settings as users type them: in TOML files
// and as KEY=VALUE.
package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/internal/textfile"
)

// maxFileSize is far above any file that a person writes.
const maxFileSize = 4 << 20

// An Entry is one value of a file. Tables are flattened, so [critic] eta,
// critic.eta and "critic.eta" all have the Key "critic.eta".
type Entry struct {
	Key   string
	Value any
	File  string
	Line  int
}

// An Error is a mistake in a file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s, line %d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Blame puts the entry's file and line on err, if it is one.
func (e Entry) Blame(err error) error {
	if err == nil {
		return nil
	}
	return &Error{e.File, e.Line, err}
}

// Read returns the entries of a TOML file, in the file's order.
func Read(path string) ([]Entry, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return nil, &Error{path, line, err}
	}
	entries, lines := flatten(nil, "", document), keyLines(text)
	for i := range entries {
		entries[i].File, entries[i].Line = path, lineOf(lines, entries[i].Key)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[string]bool{}
	for _, e := range entries {
		if seen[e.Key] {
			return nil, e.Blame(fmt.Errorf("%q is given twice", e.Key))
		}
		seen[e.Key] = true
	}
	return entries, nil
}

func flatten(entries []Entry, prefix string, table map[string]any) []Entry {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[key].(map[string]any); ok {
			entries = flatten(entries, prefix+key+".", inner)
		} else {
			entries = append(entries, Entry{Key: prefix + key, Value: table[key]})
		}
	}
	return entries
}

// keyLines finds the line of each key and table of a valid document.
func keyLines(text []byte) map[string]int {
	var parser unstable.Parser
	parser.Reset(text)
	lines, table, line, counted := map[string]int{}, "", 1, 0
	for parser.NextExpression() {
		node, offset := parser.Expression(), 0
		var parts []string
		for key := node.Key(); key.Next(); {
			parts, offset = append(parts, string(key.Node().Data)), int(key.Node().Raw.Offset)
		}
		line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
		if name := strings.Join(parts, "."); node.Kind == unstable.KeyValue {
			lines[table+name] = line
		} else {
			lines[name], table = line, name+"."
		}
	}
	return lines
}

// lineOf gives a key inside an inline table the table's line.
func lineOf(lines map[string]int, key string) int {
	for lines[key] == 0 && strings.Contains(key, ".") {
		key = key[:strings.LastIndex(key, ".")]
	}
	return lines[key]
}

// Set is Config.Set, which also takes a count written as a string, such as "1M".
func Set(cfg *hba2c.Config, key string, value any) error {
	if text, ok := value.(string); ok {
		if number, err := ParseNumber(text); err == nil {
			value = number
		}
	}
	return cfg.Set(key, value)
}

// Apply sets each entry, and stops at the first that is wrong.
func Apply(cfg *hba2c.Config, entries []Entry) error {
	for _, e := range entries {
		if err := Set(cfg, e.Key, e.Value); err != nil {
			return e.Blame(err)
		}
	}
	return nil
}

// Resolve is Config.Resolve, with the line added if the mistake is in one of the entries.
func Resolve(cfg hba2c.Config, entries []Entry) (hba2c.Config, error) {
	resolved, err := cfg.Resolve()
	if wrong, ok := errors.AsType[*hba2c.SettingError](err); ok {
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key == wrong.Key }); i >= 0 {
			err = entries[i].Blame(err)
		}
	}
	return resolved, err
}
