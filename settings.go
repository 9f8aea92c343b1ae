package hba2c

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hba2c/hba2c/internal/suggest"
)

// maxLayers is the most hidden layers of an actor.
const maxLayers = 32

// A Setting is one entry of a Config.
type Setting struct {
	Key   string // "critic.eta"
	Help  string
	Range string // "(0,1]", or the words allowed
	Only  string // the one preset that it applies to, or "" for both
	Value any    // a string, int64, float64 or []int, or nil if it has none

	field reflect.Value
}

// A SettingError is an unknown key, or a value that its key does not take.
type SettingError struct {
	Key     string
	Problem string
}

func (e *SettingError) Error() string { return fmt.Sprintf("setting %q: %s", e.Key, e.Problem) }

// Settings lists the entries of c, in the order of the struct.
func (c *Config) Settings() []Setting { return appendSettings(nil, "", reflect.ValueOf(c).Elem()) }

func appendSettings(list []Setting, prefix string, group reflect.Value) []Setting {
	for i := range group.NumField() {
		tag, field := group.Type().Field(i).Tag, group.Field(i)
		s := Setting{
			Key: prefix + tag.Get("key"), Help: tag.Get("help"), Only: tag.Get("only"),
			Range: tag.Get("range") + tag.Get("oneof"), field: field,
		}
		_, fitted := tag.Lookup("fitted")
		switch v := reflect.Indirect(field); {
		case fitted && field.IsZero():
		case v.Kind() == reflect.Struct:
			list = appendSettings(list, s.Key+".", v)
			continue
		case v.CanInt():
			s.Value = v.Int()
		case v.IsValid():
			s.Value = v.Interface()
		}
		list = append(list, s)
	}
	return list
}

// Set gives a value to the setting with that key. It takes what a TOML reader
// gives: a string, any number that loses nothing in the conversion, or a list
// of numbers. A failure is a *SettingError.
func (c *Config) Set(key string, value any) error {
	var keys []string
	for _, s := range c.Settings() {
		if s.Key == key {
			return s.set(value)
		}
		keys = append(keys, s.Key)
	}
	return &SettingError{key, fmt.Sprintf("there is no such setting; did you mean %q?", suggest.Nearest(key, keys))}
}

func (s Setting) set(value any) error {
	converted, problem := s.convert(reflect.ValueOf(value), s.field.Type())
	if problem != "" {
		return &SettingError{s.Key, problem}
	}
	s.field.Set(converted)
	return nil
}

// convert returns v as a value of type to, or what is wrong with it.
func (s Setting) convert(v reflect.Value, to reflect.Type) (out reflect.Value, problem string) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch to.Kind() {
	case reflect.Pointer:
		out = reflect.New(to.Elem())
		if v, problem = s.convert(v, to.Elem()); problem == "" {
			out.Elem().Set(v)
		}
		return out, problem
	case reflect.Slice:
		if v.Kind() != reflect.Slice || v.Len() > maxLayers {
			return out, fmt.Sprintf("want a list of at most %d numbers, such as [64, 64]", maxLayers)
		}
		out = reflect.MakeSlice(to, v.Len(), v.Len())
		for i := range v.Len() {
			item, problem := s.convert(v.Index(i), to.Elem())
			if problem != "" {
				return out, problem
			}
			out.Index(i).Set(item)
		}
		return out, ""
	case reflect.String:
		if words := strings.Split(s.Range, ","); v.Kind() != reflect.String || !slices.Contains(words, v.String()) {
			return out, fmt.Sprintf("%#v is not one of: %s", v, strings.Join(words, ", "))
		}
		return v, ""
	}
	if !v.CanInt() && !v.CanFloat() {
		return out, fmt.Sprintf("%#v is not a number", v)
	}
	x := v.Convert(reflect.TypeFor[float64]()).Float()
	if !inInterval(x, s.Range) {
		return out, fmt.Sprintf("%v is outside %s", v, s.Range)
	}
	if to.Kind() != reflect.Float64 && v.CanFloat() && (x != math.Trunc(x) || x > 1<<53) {
		return out, fmt.Sprintf("%v is not an exact whole number", v)
	}
	return v.Convert(to), ""
}

// inInterval reports whether x lies in an interval written as "(0,1]".
func inInterval(x float64, interval string) bool {
	last := len(interval) - 1
	from, to, _ := strings.Cut(interval[1:last], ",")
	low, _ := strconv.ParseFloat(from, 64)
	high, _ := strconv.ParseFloat(to, 64)
	return (x > low || x == low && interval[0] == '[') && (x < high || x == high && interval[last] == ']')
}

// Resolve returns c with its zero fields filled from its preset. A failure is a
// *SettingError. A setting that the task decides stays zero.
func (c Config) Resolve() (Config, error) {
	resolved := defaults(c.Preset, c.Schedule)
	targets := resolved.Settings()
	for i, s := range c.Settings() {
		if s.field.IsZero() {
			continue
		}
		if s.Only != "" && s.Only != resolved.Preset {
			return Config{}, &SettingError{s.Key, fmt.Sprintf("it applies only to the preset %q", s.Only)}
		}
		if err := targets[i].set(s.Value); err != nil {
			return Config{}, err
		}
	}
	if resolved.Preset != PresetPaper && resolved.Lanes == 1 && resolved.Horizon == 1 {
		return Config{}, &SettingError{"horizon", "lanes times horizon must be at least 2, since the recipe learns by comparing the steps of a frame"}
	}
	return resolved, nil
}
