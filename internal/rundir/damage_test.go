//go:build unix

package rundir_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/rundir"
)

// limited launches the command with a cap on the size of its files, which fails
// a write midway as a full disk does.
func limited(t *testing.T, size int, args ...string) *process {
	const script = `ulimit -f "$0" && exec "$@"` // in blocks of 512 bytes
	return launchProgram(t, "sh", slices.Concat([]string{"-c", script, strconv.Itoa(size / 512), os.Args[0]}, args)...)
}

func TestAFullDiskLeavesTheCheckpointWhole(t *testing.T) {
	train := []string{"CartPole-v1", "--steps", "300k", "--threads", "1", "--set", "actor.hidden=8", "--set", "critic.features=16"}
	want, dir := leftAlone(t, train), t.TempDir()
	checkpoint, events := len(read(t, want, rundir.CheckpointFile)), len(read(t, want, rundir.EventsFile))

	// No room for the first checkpoint: no run is left, so the same command can be tried again.
	limited(t, checkpoint/2, into(dir, train)...).expect(t, 1, rundir.CheckpointFile, "file too large")
	// No room for the logs.
	limited(t, (checkpoint+events)/2, into(dir, train, often...)...).expect(t, 1, "file too large", "the last checkpoint is whole", "resume")
	// No room for the next checkpoint.
	before := read(t, dir, rundir.CheckpointFile)
	limited(t, checkpoint/2, "resume", dir).expect(t, 1, "file too large")
	if !bytes.Equal(read(t, dir, rundir.CheckpointFile), before) || savedSteps(t, dir) == 0 {
		t.Error("the checkpoint was not kept")
	}
	launch(t, "eval", dir, "--episodes", "1").expect(t, 0)
	launch(t, "resume", dir).expect(t, 0)
	sameRun(t, dir, want)
}

var damages = map[string]func([]byte) []byte{
	"emptied":     func([]byte) []byte { return nil },
	"cut short":   func(data []byte) []byte { return data[:len(data)/2] },
	"zeroed":      func(data []byte) []byte { return make([]byte, len(data)) },
	"bit flipped": func(data []byte) []byte { data[len(data)-100] ^= 1; return data },
}

func spoil(t *testing.T, dir, name, damage string) {
	must(t, os.WriteFile(filepath.Join(dir, name), damages[damage](read(t, dir, name)), 0o666))
}

func copyRun(t *testing.T, from string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

func TestADamagedCheckpointFallsBack(t *testing.T) {
	want := leftAlone(t, append([]string{"Pendulum-v1", "--steps", "30k"}, often...))
	for damage := range damages {
		t.Run(damage, func(t *testing.T) {
			dir := copyRun(t, want)
			spoil(t, dir, rundir.CheckpointFile, damage)
			launch(t, "resume", dir).expect(t, 0, "damaged", "falling back to the previous checkpoint")
			sameRun(t, dir, want)

			spoil(t, dir, rundir.CheckpointFile, damage)
			spoil(t, dir, rundir.PreviousFile, damage)
			launch(t, "resume", dir).expect(t, 1, "damaged", rundir.CheckpointFile, rundir.PreviousFile)
			sameRun(t, dir, want)
		})
	}
}

// A power cut can spoil whatever was written after the last sync.
func TestResumeMendsTheOtherFiles(t *testing.T) {
	want := leftAlone(t, []string{"Pendulum-v1", "--steps", "30k"})
	for damage := range damages {
		t.Run(damage, func(t *testing.T) {
			dir := copyRun(t, want)
			for _, name := range []string{rundir.EventsFile, rundir.PolicyFile, rundir.ConfigFile} {
				spoil(t, dir, name, damage)
			}
			must(t, os.WriteFile(filepath.Join(dir, rundir.MetricsFile), append(read(t, dir, rundir.MetricsFile), "32768,-17"...), 0o666))
			launch(t, "resume", dir).expect(t, 0, "already finished")
			sameRun(t, dir, want)
		})
	}
}

func TestMetricsSavedByAnEditorReadTheSame(t *testing.T) {
	want := leftAlone(t, []string{"Pendulum-v1", "--steps", "10k"})
	for _, change := range [][2]string{{"\n", "\r\n"}, {"\n", "\r"}, {",", ", "}} {
		dir := copyRun(t, want)
		text := "\ufeff" + strings.ReplaceAll(string(read(t, dir, rundir.MetricsFile)), change[0], change[1])
		must(t, os.WriteFile(filepath.Join(dir, rundir.MetricsFile), []byte(text), 0o666))
		sameRun(t, dir, want)
	}
}
