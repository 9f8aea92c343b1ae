package gym

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func newQuietPipe(t *testing.T) (io.ReadCloser, io.WriteCloser) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return quiet(r), quiet(w)
}

func TestAMessageLargerThanThePipeArrivesWhole(t *testing.T) {
	r, w := newQuietPipe(t)
	sent := make([]byte, 3<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent) // which never fails
	written := make(chan error)
	go func() {
		_, err := w.Write(sent)
		written <- errors.Join(err, w.Close())
	}()
	got, err := io.ReadAll(r)
	if err = errors.Join(err, <-written); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes arrived, error %v", len(got), len(sent), err)
	}
}

func TestAWriteEndsWhenItsReaderGoes(t *testing.T) {
	r, w := newQuietPipe(t)
	go func() {
		_, _ = r.Read(make([]byte, 1)) // only to wait for the write to start
		r.Close()
	}()
	if n, err := w.Write(make([]byte, 3<<20)); err == nil || n == 3<<20 {
		t.Errorf("wrote %d bytes, error %v", n, err)
	}
}
