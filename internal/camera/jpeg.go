package camera

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxJPEG is the size in bytes of the largest image in an MJPEG stream.
const MaxJPEG = 16 << 20

var errJPEGTooLarge = fmt.Errorf("an image in the stream is larger than %d MiB", MaxJPEG>>20)

// The JPEG markers that matter to finding an image's end, from ITU-T T.81, table B.1.
const (
	markerPrefix = 0xff
	markerSOF0   = 0xc0
	markerRST0   = 0xd0
	markerRST7   = 0xd7
	markerSOI    = 0xd8
	markerEOI    = 0xd9
)

// JPEGScanner finds the images in a stream by their own markers, and passes
// over what lies between them. Cameras get multipart boundaries and lengths
// wrong in many ways, and a boundary arrives only with the next image.
type JPEGScanner struct {
	r     *bufio.Reader
	image []byte // empty between images
}

// NewJPEGScanner returns a scanner of r.
func NewJPEGScanner(r io.Reader) *JPEGScanner {
	return &JPEGScanner{r: bufio.NewReaderSize(r, 32<<10)}
}

// Next returns the next image as soon as its last byte is there.
func (s *JPEGScanner) Next() ([]byte, error) {
	s.image = s.image[:0]
	for {
		marker, err := s.nextMarker()
		switch {
		case err != nil:
			return nil, err
		case marker == markerSOI: // also after an image that was cut short
			s.image = append(s.image[:0], markerPrefix, markerSOI)
		case len(s.image) == 0:
		case marker == markerEOI:
			return slices.Clone(s.image), nil
		case marker >= markerSOF0 && (marker < markerRST0 || marker > markerRST7):
			// A segment may hold anything, even a thumbnail with markers of its own.
			if err := s.copySegment(); err != nil {
				return nil, err
			}
		}
	}
}

// nextMarker reads up to and including the byte after the next marker prefix.
func (s *JPEGScanner) nextMarker() (byte, error) {
	for {
		chunk, err := s.r.ReadSlice(markerPrefix)
		s.keep(chunk...)
		switch {
		case len(s.image) > MaxJPEG:
			return 0, errJPEGTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil:
			return 0, err
		}
		next, err := s.r.Peek(1)
		if err != nil {
			return 0, err
		}
		if marker := next[0]; marker != markerPrefix {
			s.keep(marker)
			_, err = s.r.Discard(1)
			return marker, err
		}
	}
}

func (s *JPEGScanner) keep(data ...byte) {
	if len(s.image) > 0 {
		s.image = append(s.image, data...)
	}
}

func (s *JPEGScanner) copySegment() error {
	length, err := s.r.Peek(2)
	if err != nil {
		return err
	}
	start, size := len(s.image), int(binary.BigEndian.Uint16(length))
	s.image = slices.Grow(s.image, size)[:start+size]
	_, err = io.ReadFull(s.r, s.image[start:])
	return err
}
