package stream

import "slices"

// Frame is one grey picture.
type Frame struct {
	Lease
	Stamp
	Width, Height int
	// Pix holds Height rows of Width square pixels, with no padding.
	Pix []byte
}

var frames Pool[Frame, *Frame]

// NewFrame returns a pooled frame with a zero Stamp and arbitrary pixels. The
// caller fills it, emits or pushes it, and then releases it.
func NewFrame(width, height int) *Frame {
	f := frames.Get()
	f.Stamp, f.Width, f.Height = Stamp{}, width, height
	f.Pix = slices.Grow(f.Pix[:0], width*height)[:width*height]
	return f
}
