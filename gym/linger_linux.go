package gym

import (
	"os"
	"syscall"
	"time"
	"unsafe"
)

// newLinger returns a function that waits a while for the pipe to have data,
// unseen by Go's scheduler. Parking a goroutine and finding a thread for it again
// can cost more than a cheap task's whole message, and made two cores slower than one.
func newLinger(pipe *os.File) func(most time.Duration) {
	const pollIn = 1
	poll := struct {
		fd               int32
		events, happened int16
	}{fd: -1, events: pollIn}
	// Not Fd, which would make the pipe blocking. Any failure here or below only
	// means that the read which follows does the waiting.
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { poll.fd = int32(fd) })
	}
	return func(most time.Duration) {
		timeout := syscall.NsecToTimespec(int64(most))
		_, _, _ = syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	}
}
