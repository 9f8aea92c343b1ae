package cli

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hba2c/hba2c"
)

// TestMain puts this binary on the PATH as hba2c, so tests run the real command.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hba2c": func() { Main[hba2c.Env]() }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// status N ARGS... runs hba2c, and checks its exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			if err := ts.Exec("hba2c", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
				ts.Fatalf("got %v, want exit status %s", err, args[0])
			}
		},
		// keys K... checks that stdout is one JSON object with exactly those keys.
		"keys": func(ts *testscript.TestScript, _ bool, want []string) {
			var object map[string]any
			ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
			if len(object) != len(want) || slices.ContainsFunc(want, func(k string) bool { _, ok := object[k]; return !ok }) {
				ts.Fatalf("got %v, want the keys %v", object, want)
			}
		},
	}})
}
