//go:build !linux

package gym

import (
	"io"
	"os"
)

// quiet changes nothing: only Linux lets a program make its own system calls.
func quiet(file *os.File) io.ReadWriteCloser { return file }
