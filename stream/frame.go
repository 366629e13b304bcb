package stream

// Frame is one grey picture.
type Frame struct {
	Stamp
	Width, Height int
	// Pix holds Height rows of Width square pixels, with no padding.
	Pix []byte
}
