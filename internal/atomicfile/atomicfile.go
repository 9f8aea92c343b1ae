// Package atomicfile replaces a file so that a crash leaves the old contents
// or the new, never a mixture.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// IsLeftover reports whether name is what a killed Write of target leaves beside it.
func IsLeftover(name, target string) bool {
	return strings.HasPrefix(name, "."+target+".") && strings.HasSuffix(name, ".tmp")
}

// WriteBytes is Write with the contents in hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write makes path hold what fill writes, and syncs it to the disk.
func Write(path string, fill func(io.Writer) error) error {
	dir, name := filepath.Split(path)
	temp := filepath.Join(dir, fmt.Sprintf(".%s.%x.tmp", name, rand.Uint64()))
	// Not os.CreateTemp, whose mode 0600 would hide a policy from the service that runs it.
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer os.Remove(temp)
		err = errors.Join(flush(f, fill), f.Close())
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err == nil {
		err = syncDir(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func flush(f *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriter(f)
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return f.Sync()
}

// syncDir makes the renames in a folder durable.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
