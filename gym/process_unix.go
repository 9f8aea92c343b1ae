//go:build unix

package gym

import (
	"os/exec"
	"syscall"
)

const defaultPython = "python3"

// confine gives a worker a process group, so that Ctrl-C reaches only the
// parent, and kill reaches all that the worker has started.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func kill(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
