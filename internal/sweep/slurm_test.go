package sweep_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/testtools"
)

// startSlurm gives the desk a real cluster of its own, with two cores and a MaxArraySize of 4.
func (d *desk) startSlurm() {
	for _, program := range []string{"sbatch", "slurmctld", "slurmd", "munged"} {
		testtools.Program(d, program)
	}
	if os.Geteuid() != 0 {
		testtools.Missing(d, "root, to start Slurm")
	}
	dir := d.TempDir()
	// Nothing may point the commands at another cluster.
	d.env = slices.DeleteFunc(d.env, regexp.MustCompile(`^(SLURM|SBATCH|SQUEUE|SCANCEL)_`).MatchString)
	d.env = append(d.env, "SLURM_CONF="+filepath.Join(dir, "slurm.conf"))
	d.tool("../../.ci/slurm", "start", dir)
	d.Cleanup(func() { d.tool("../../.ci/slurm", "stop", dir) })
}

func (d *desk) tool(program string, args ...string) []string {
	d.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return strings.Fields(string(out))
}

func (d *desk) jobs(states, format string) []string {
	return d.tool("squeue", "--noheader", "--array", "--states="+states, "--format="+format)
}

// restart waits until a task is back in the queue, and spares it the two minutes that Slurm would hold it.
func (d *desk) restart(task string) {
	d.await("the task to be requeued", func() bool { return slices.Contains(d.jobs("pending", "%i"), task) })
	d.tool("scontrol", "update", "JobId="+task, "StartTime=now")
}

func TestSlurm(t *testing.T) {
	d := newDesk(t)
	d.startSlurm()
	// Five tasks, where an array holds four.
	d.write("s.toml", "envs = 'Slow'\nseeds = 5\nfresh_seeds = 1\nsteps = 40_000\neval_episodes = 4\n"+grid+
		"[slurm]\npartition = 'main'\ntime = 7\ntrials_per_task = 2\naccount = \"a $(touch hacked)\\n#SBATCH --hold\"")
	d.sweep("local").ends(0)
	const out = "it's 100%j; $(touch hacked) `touch hacked`\n#SBATCH --hold"
	// A submission that is refused leaves nothing in the way of another file.
	d.write("other.toml", "envs = 'CartPole-v1'")
	d.start("sweep", "other.toml", "--out", out, "--slurm", "--partition", "none").ends(1, "invalid partition")

	d.write("brake", "")
	first := d.sweep(out, "--slurm")
	d.awaitMidway(out, 2)
	if got := d.jobs("all", "%P,%l"); !slices.Equal(got, slices.Repeat([]string{"main,7:00"}, 4)) {
		t.Errorf("the queue holds %q", got)
	}
	d.must(first.Process.Kill())
	first.ends(-1)
	d.sweep(out).ends(1, "is still working")

	second := d.sweep(out, "--slurm")
	task := d.jobs("running", "%i")[0]
	d.tool("scontrol", "requeue", task)
	d.restart(task)
	d.must(os.Remove(d.path("brake")))
	second.ends(0, "already in the queue", "running")

	d.sameResults("local", out)
	arrays := slices.Compact(slices.Sorted(slices.Values(d.jobs("all", "%F"))))
	// The first four tasks, the fifth, and the fresh seeds.
	if len(arrays) != 3 || d.resumed(out) != 1 || exists(d.path("hacked")) {
		t.Errorf("the arrays are %q, and %d trials were resumed", arrays, d.resumed(out))
	}
}

func TestSlurmStops(t *testing.T) {
	d := newDesk(t)
	d.startSlurm()
	d.write("s.toml", "envs = 'Slow'\nseeds = 2\nfresh_seeds = 1\nsteps = 40_000\neval_episodes = 4\n[slurm]\ntrials_per_task = 1")
	d.sweep("local").ends(0)
	d.write("brake", "")

	p := d.sweep("out", "--slurm", "--jobs", "1")
	d.awaitMidway("out", 1)
	d.must(p.Process.Signal(os.Interrupt))
	if p.ends(130, "Cancelling"); len(d.jobs("pending,running,completing", "%i"))+len(d.rows("out", "results.csv")) > 0 {
		t.Fatal("an interrupt left jobs in the queue, or results")
	}

	p = d.sweep("out", "--slurm")
	d.awaitMidway("out", 2)
	d.tool("scancel", d.jobs("running", "%F")[0])
	p.ends(1, "CANCELLED", "2 trials missing")

	p = d.sweep("out", "--slurm")
	d.await("both trials to resume", func() bool { return d.resumed("out") == 3 })
	tasks := d.jobs("running", "%i")
	d.tool("sbatch", "--partition=urgent", "--cpus-per-task=2", "--output=/dev/null", "--wrap=true") // which preempts them
	for _, task := range tasks {
		d.restart(task)
	}
	d.await("the preempted trials to resume", func() bool { return d.resumed("out") == 5 })
	d.must(os.Remove(d.path("brake")))
	p.ends(0)
	d.sameResults("local", "out")
}
