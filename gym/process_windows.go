package gym

import (
	"os/exec"
	"syscall"
)

const defaultPython = "python"

// confine gives a worker a process group, so that Ctrl-C reaches only the parent.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func kill(cmd *exec.Cmd) { _ = cmd.Process.Kill() }
