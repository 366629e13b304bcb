package config

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written as in "500 MB" or "10GiB".
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	_, notBare := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil || n > math.MaxInt64:
		return errors.New("write a size such as 500MB or 10GB")
	case bytes.ContainsRune(text, ','): // humanize drops commas, and so makes 15GB of 1,5GB
		return errors.New("write a size without commas, such as 1.5GB or 1500MB")
	case notBare == nil && 0 < n && n < humanize.MByte:
		return fmt.Errorf("%s alone means bytes; add a unit, such as MB or GB", text)
	}
	*s = Size(n)
	return nil
}

// String rounds the size to two figures.
func (s Size) String() string { return humanize.Bytes(uint64(s)) }

// MarshalText writes what String does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
