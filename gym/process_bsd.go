//go:build unix && !linux

package gym

import "syscall"

// dieWithParent leaves it to the worker, which watches its parent.
func dieWithParent(*syscall.SysProcAttr) {}
