package gym

import "syscall"

// dieWithParent covers the worker that is stuck in C code, where its own watch cannot run.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
