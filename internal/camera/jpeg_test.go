package camera

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// withThumbnail has an end marker inside a segment, and a stuffed byte, a restart and padding in its scan.
const withThumbnail = "\xff\xd8\xff\xe1\x00\x06\xff\xd8\xff\xd9\xff\xda\x00\x02a\xff\x00b\xff\xd0c\xff\xff\xd9"

func TestScannerFindsImagesWhateverLiesBetween(t *testing.T) {
	for _, before := range []string{
		"", "\r\n--frame\r\nContent-Length: 7\r\n\r\n", "\xff\xff\xd9\xff\xe0", withThumbnail[:15], strings.Repeat("x", 100_000),
	} {
		// Reading past the second image would time out, as on a camera that has sent no more.
		input := io.MultiReader(strings.NewReader(strings.Repeat(before+withThumbnail, 2)), iotest.ErrReader(iotest.ErrTimeout))
		s := NewJPEGScanner(iotest.OneByteReader(input))
		for range 2 {
			if image, err := s.Next(); string(image) != withThumbnail {
				t.Errorf("after %.40q: got %q, error %v", before, image, err)
			}
		}
	}
}

func TestScannerRefusesAnEndlessImage(t *testing.T) {
	if _, err := NewJPEGScanner(strings.NewReader("\xff\xd8" + strings.Repeat("x", MaxJPEG))).Next(); !errors.Is(err, errJPEGTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzScannerYieldsPartsOfItsInput(f *testing.F) {
	f.Add([]byte(withThumbnail + "--\r\n" + withThumbnail))
	f.Add([]byte("\xff\xd8\xff\xe1\x00\x00\xff\xd9\xff\xd8\xff\xe1\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := NewJPEGScanner(bytes.NewReader(data))
		for image, err := s.Next(); err == nil; image, err = s.Next() {
			if !bytes.Contains(data, image) || !bytes.HasSuffix(image, []byte{markerEOI}) {
				t.Errorf("got %q", image)
			}
		}
	})
}
