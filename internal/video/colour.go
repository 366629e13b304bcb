package video

import (
	"context"
	"image"

	"github.com/streamrec/streamrec/stream"
)

const colourDepth = 4

func colourFilter(height int) string { return sizeFilter(height) + ",format=rgba" }

// ColourReader yields a file's pictures for people to look at, with the offsets that a Reader gives.
type ColourReader struct {
	reader *Reader
	frame  stream.Frame
}

// OpenColour is Open for colour pictures.
func OpenColour(ctx context.Context, path string, o Options) (*ColourReader, error) {
	o.colour = true
	r, err := Open(ctx, path, o)
	if err != nil {
		return nil, err
	}
	return &ColourReader{reader: r}, nil
}

// Read returns the next picture, which is valid until the next call, or io.EOF.
func (c *ColourReader) Read() (*image.RGBA, stream.Stamp, error) {
	f := &c.frame
	err := c.reader.Read(f)
	return &image.RGBA{Pix: f.Pix, Stride: colourDepth * f.Width, Rect: image.Rect(0, 0, f.Width, f.Height)}, f.Stamp, err
}

// Close stops the decoder.
func (c *ColourReader) Close() error { return c.reader.Close() }
