//go:build !linux

package gym

import (
	"io"
	"os"
)

// quiet changes nothing: raw system calls are tested on Linux only.
func quiet(file *os.File) io.ReadWriteCloser { return file }
