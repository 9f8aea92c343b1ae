// Package tensorfile stores named arrays as safetensors, with a kind, a format
// version and a checksum in the metadata.
package tensorfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

// Version is the format version that this release writes, and the newest it reads.
const Version = 1

// MaxSize is the largest file that is read.
const MaxSize = 4 << 30

// The failures of Read that callers tell apart.
var (
	ErrDamaged = errors.New("the file is damaged")
	ErrNewer   = errors.New("the file is from a newer release of hba2c")
)

// The checksum is the SHA-256 of the whole file, with its own digits as zeros.
const checksumKey = `"sha256":"`

var blankChecksum = strings.Repeat("0", 2*sha256.Size)

// A File is being written or being read. The functions that move values do so
// in the File's direction, so one list of them describes a format both ways.
// The first failure is kept for Err, and ends all further reading.
type File struct {
	reading  bool
	tensors  map[string]safetensors.TensorView
	metadata map[string]string
	err      error
}

// New starts a file of a kind, such as "policy".
func New(kind string) *File {
	return &File{
		tensors:  map[string]safetensors.TensorView{},
		metadata: map[string]string{"hba2c": kind, "format_version": strconv.Itoa(Version), "sha256": blankChecksum},
	}
}

// Again returns a File that reads the same contents, with failures of its own.
func (f *File) Again() *File { return &File{reading: true, tensors: f.tensors, metadata: f.metadata} }

// Reading reports the File's direction.
func (f *File) Reading() bool { return f.reading }

// Kind is what the file was started as.
func (f *File) Kind() string { return f.metadata["hba2c"] }

// Err is the first failure.
func (f *File) Err() error { return f.err }

// Fail records a failure, if err is one. In a file being read, it is damage.
func (f *File) Fail(err error) {
	if f.err != nil || err == nil {
		return
	}
	if f.err = err; f.reading {
		f.err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
}

// Write writes the file. Equal contents give equal bytes.
func (f *File) Write(w io.Writer) error {
	if f.err != nil {
		return f.err
	}
	data, err := safetensors.Serialize(f.tensors, f.metadata)
	if err != nil {
		return err
	}
	Seal(data)
	_, err = w.Write(data)
	return err
}

// Seal puts the right checksum in a serialised file, and reports whether it
// was there already.
func Seal(data []byte) (matched bool) {
	// Inside a JSON string the quotes would be escaped, so this finds only the key.
	_, digits, _ := bytes.Cut(data, []byte(checksumKey))
	if len(digits) < len(blankChecksum) {
		return false
	}
	stored := string(digits[:len(blankChecksum)])
	copy(digits, blankChecksum)
	sum := sha256.Sum256(data)
	hex.Encode(digits, sum[:])
	return stored == string(digits[:len(stored)])
}

// Read reads and verifies a file of the given kind.
func Read(r io.Reader, kind string) (*File, error) {
	data, err := readAll(r)
	if err != nil {
		return nil, err
	}
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("%w: it is truncated or altered (%w)", ErrDamaged, err)
	}
	f := &File{reading: true, tensors: map[string]safetensors.TensorView{}, metadata: header.Metadata()}
	if f.Kind() == "" {
		return nil, fmt.Errorf("%w, or is not an hba2c %s", ErrDamaged, kind)
	}
	version, err := strconv.Atoi(f.metadata["format_version"])
	switch sealed := Seal(data); {
	case version > Version && sealed:
		return nil, fmt.Errorf("%w: it has format version %d, and this release reads up to %d", ErrNewer, version, Version)
	case version > Version:
		return nil, fmt.Errorf("%w, or is from a newer release: it has format version %d, and this release reads up to %d", ErrDamaged, version, Version)
	case err != nil || version < 1 || !sealed:
		return nil, fmt.Errorf("%w: its checksum does not match, so it was altered", ErrDamaged)
	case f.Kind() != kind:
		return nil, fmt.Errorf("the file's kind is %q, not %q", f.Kind(), kind)
	}
	all, err := safetensors.Deserialize(data)
	for _, t := range all.Tensors() {
		f.tensors[t.Name] = t.TensorView
	}
	return f, err
}

// readAll refuses a file of another type by its first bytes, before reading the rest.
func readAll(r io.Reader) ([]byte, error) {
	var data bytes.Buffer
	const start = 9 // the header's length, and its opening brace
	if _, err := data.ReadFrom(io.LimitReader(r, start)); err != nil {
		return nil, err
	}
	if head := data.Bytes(); len(head) < start || head[start-1] != '{' || binary.LittleEndian.Uint64(head) > MaxSize {
		return nil, fmt.Errorf("%w: it is truncated, or is not in the safetensors format", ErrDamaged)
	}
	n, err := data.ReadFrom(io.LimitReader(r, MaxSize))
	if n == MaxSize {
		return nil, fmt.Errorf("the file is above the limit of %d GiB", MaxSize>>30)
	}
	return data.Bytes(), err
}
