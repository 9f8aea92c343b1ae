package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/testtools"
)

const want = "the pole is falling at -0.1 rad: push left\nthe pole is falling at +0.1 rad: push right\n"

func output(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func build(t *testing.T, env ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "embed.exe")
	output(t, env, "go", "build", "-o", path, ".")
	return path
}

func TestActs(t *testing.T) {
	if got := output(t, nil, build(t)); got != want {
		t.Error(got)
	}
}

func TestIsSmallAndStatic(t *testing.T) {
	path := build(t, "GOOS=linux")
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if t.Logf("%d bytes", info.Size()); info.Size() >= 5e6 || binary.Section(".dynamic") != nil {
		t.Error("it is 5 MB or more, or is linked dynamically")
	}
}

func TestRunsAsWebAssembly(t *testing.T) {
	node := testtools.Program(t, "node")
	goRoot := strings.TrimSpace(output(t, nil, "go", "env", "GOROOT"))
	for system, host := range map[string]string{"js": filepath.Join(goRoot, "lib/wasm/wasm_exec_node.js"), "wasip1": "testdata/wasi.js"} {
		t.Run(system, func(t *testing.T) {
			cmd := exec.Command(node, "--no-warnings", host, build(t, "GOOS="+system, "GOARCH=wasm"))
			cmd.Env = []string{} // Go's js host has room for only a few kilobytes of it
			if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("%v\n%s", err, got)
			}
		})
	}
}
