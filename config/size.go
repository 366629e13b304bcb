package config

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written as in "500 MB" or "10GiB".
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64 {
		return errors.New("write a size such as 500MB or 10GB")
	}
	*s = Size(n)
	return nil
}

// String rounds the size to two figures.
func (s Size) String() string { return humanize.Bytes(uint64(s)) }

// MarshalText writes what String does.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
