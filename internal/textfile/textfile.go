// Package textfile reads files that people have saved.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file as UTF-8 with no byte-order mark. It refuses one above limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is above the limit of %d MiB", path, limit>>20)
	}
	return text, err
}
