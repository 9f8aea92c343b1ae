// Package testtools finds the outside programs that tests check the product against.
package testtools

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Python returns an interpreter that has the modules: HBA2C_PYTHON, or else python3.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, cmp.Or(os.Getenv("HBA2C_PYTHON"), "python3"))
	const find = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	if exec.Command(python, append([]string{"-c", find}, modules...)...).Run() != nil {
		Missing(t, "a Python with "+strings.Join(modules, ", ")+", named by HBA2C_PYTHON")
	}
	return python
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing skips the test, or fails it if HBA2C_REQUIRE_TOOLS is set, as it is in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("HBA2C_REQUIRE_TOOLS") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("skipped: this test needs %s", what)
}
