package config

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a file's text, decoded as its byte-order mark says, or refuses one over MaxFileSize.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return ReadText(path, f)
}

// ReadText is ReadFile for a stream, which errors call by name.
func ReadText(name string, r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if len(text) > MaxFileSize {
		return "", &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("over the limit of %d MiB", MaxFileSize>>20)}
	}
	return string(text), err
}

// normalise undoes a byte-order mark's encoding, and other systems' line ends.
func normalise(text string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}
