package gym

import (
	"io"
	"os"
	"syscall"
	"unsafe"
)

// A quietPipe is one end of a pipe, for one goroutine at a time. It waits as a
// File does, but does not announce its system calls, which never block. Each
// announcement after a wait wakes the runtime's monitor thread, which then
// interrupts the workers every few microseconds.
type quietPipe struct {
	file *os.File
	conn syscall.RawConn
	try  func(fd uintptr) (done bool) // made once, so that a message allocates nothing

	// The call in hand.
	trap  uintptr
	data  []byte
	count uintptr
	errno syscall.Errno
}

// quiet takes over an end of an os.Pipe.
func quiet(file *os.File) io.ReadWriteCloser {
	p := &quietPipe{file: file}
	p.conn, _ = file.SyscallConn() // it fails only for a nil file
	p.try = func(fd uintptr) bool {
		p.count, _, p.errno = syscall.RawSyscall(p.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p.data))), uintptr(len(p.data)))
		return p.errno != syscall.EAGAIN
	}
	return p
}

// transfer makes one read or write, as soon as the pipe is ready for it.
func (p *quietPipe) transfer(trap uintptr, whenReady func(func(uintptr) bool) error, data []byte) (int, error) {
	p.trap, p.data = trap, data
	if err := whenReady(p.try); err != nil {
		return 0, err
	}
	if p.errno != 0 {
		return 0, p.errno
	}
	return int(p.count), nil
}

func (p *quietPipe) Read(data []byte) (int, error) {
	n, err := p.transfer(syscall.SYS_READ, p.conn.Read, data)
	if n == 0 && err == nil && len(data) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (p *quietPipe) Write(data []byte) (written int, err error) {
	for n := 0; written < len(data) && err == nil; written += n {
		n, err = p.transfer(syscall.SYS_WRITE, p.conn.Write, data[written:])
	}
	return written, err
}

func (p *quietPipe) Close() error { return p.file.Close() }
