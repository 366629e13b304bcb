// Package framemsg is the format of frames on NATS, which docs/cameras.md describes.
package framemsg

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/png" // for image.Decode
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/luma"
	"github.com/streamrec/streamrec/stream"
)

// The headers of a frame. All are optional.
const (
	HeaderTime  = "Streamrec-Time"  // when the frame was captured, in RFC 3339
	HeaderSize  = "Streamrec-Size"  // WIDTHxHEIGHT, which says that the payload is raw grey pixels
	HeaderBreak = "Streamrec-Break" // a stream.Break
	HeaderEnd   = "Streamrec-End"   // "true" on a message that holds no frame, and ends the stream
)

// A picture may have MaxPixels in all, and MaxSide along either side. A few
// kilobytes of PNG can claim any size, so that is checked before decoding.
const (
	MaxPixels = 4096 * 4096
	MaxSide   = 8192
)

// Message is a frame whose headers have been read, but not yet its pixels.
type Message struct {
	// End is set, and nothing else, if the message ends the stream.
	End bool
	// Captured is zero if the sender did not say.
	Captured time.Time
	Break    stream.Break

	width, height int
	raw           bool
	data          []byte
}

// Parse checks all that is cheap to check.
func Parse(msg *nats.Msg) (Message, error) {
	if header(msg, HeaderEnd) == "true" {
		return Message{End: true}, nil
	}
	m := Message{Break: stream.Break(header(msg, HeaderBreak)), data: msg.Data}
	if !slices.Contains([]stream.Break{stream.Continuous, stream.Gap, stream.Resized, stream.Cut, stream.Shed}, m.Break) {
		return m, fmt.Errorf("%s is %.40q, not gap, resized, cut or shed", HeaderBreak, m.Break)
	}
	if text := header(msg, HeaderTime); text != "" {
		var err error
		if m.Captured, err = time.Parse(time.RFC3339Nano, text); err != nil {
			return m, fmt.Errorf("%s is %.40q, not a time like 2027-01-02T09:14:03.25Z", HeaderTime, text)
		}
	}
	if err := m.parseSize(header(msg, HeaderSize)); err != nil {
		return m, err
	}
	switch {
	case min(m.width, m.height) < 1 || max(m.width, m.height) > MaxSide || m.width*m.height > MaxPixels:
		return m, fmt.Errorf("a picture of %d×%d is outside the limits of %d a side and %d pixels", m.width, m.height, MaxSide, MaxPixels)
	case m.raw && len(m.data) != m.width*m.height:
		return m, fmt.Errorf("a raw picture of %d×%d has %d bytes, not %d", m.width, m.height, m.width*m.height, len(m.data))
	}
	return m, nil
}

// header ignores the key's case, which clients and bridges change.
func header(msg *nats.Msg, key string) string {
	for k, values := range msg.Header {
		if strings.EqualFold(k, key) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

func (m *Message) parseSize(text string) error {
	if m.raw = text != ""; !m.raw {
		var baseline bool
		if m.width, m.height, baseline = luma.Size(m.data); baseline {
			return nil
		}
		c, _, err := image.DecodeConfig(bytes.NewReader(m.data))
		if err != nil {
			return fmt.Errorf("not a JPEG or PNG, and no %s header: %w", HeaderSize, err)
		}
		m.width, m.height = c.Width, c.Height
		return nil
	}
	width, height, _ := strings.Cut(text, "x")
	var errs [2]error
	m.width, errs[0] = strconv.Atoi(width)
	m.height, errs[1] = strconv.Atoi(height)
	if errors.Join(errs[:]...) != nil {
		return fmt.Errorf("%s is %.40q, not a size like 320x240", HeaderSize, text)
	}
	return nil
}

// Decode returns the picture with an empty Stamp. The caller releases it. A
// height above zero is the one it will be scaled to, and lets a JPEG come smaller.
func (m Message) Decode(height int) (*stream.Frame, error) {
	if m.raw {
		return &stream.Frame{Width: m.width, Height: m.height, Pix: m.data}, nil
	}
	if f, ok := luma.Decode(m.data, height); ok {
		return f, nil
	}
	picture, _, err := image.Decode(bytes.NewReader(m.data))
	if err != nil {
		return nil, err
	}
	f := stream.NewFrame(picture.Bounds().Dx(), picture.Bounds().Dy())
	switch p := picture.(type) {
	case *image.Gray:
		copyPlane(f, p.Pix, p.Stride)
	case *image.YCbCr:
		copyPlane(f, p.Y, p.YStride)
	default:
		weighColours(f, picture)
	}
	return f, nil
}

func copyPlane(f *stream.Frame, plane []byte, stride int) {
	for y := range f.Height {
		copy(f.Pix[y*f.Width:][:f.Width], plane[y*stride:])
	}
}

// weighColours computes the luma that a JPEG of the picture would hold (ITU-R BT.601).
func weighColours(f *stream.Frame, picture image.Image) {
	// Package draw is quick only towards RGBA.
	row := image.NewRGBA(image.Rect(0, 0, f.Width, 1))
	for y := range f.Height {
		draw.Draw(row, row.Rect, picture, picture.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		for x := range f.Width {
			rgb := row.Pix[4*x:][:3]
			f.Pix[y*f.Width+x] = byte((299*int(rgb[0]) + 587*int(rgb[1]) + 114*int(rgb[2]) + 500) / 1000)
		}
	}
}
