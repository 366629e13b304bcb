package scene

import (
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// maskLevel is the grey that masked pixels get.
const maskLevel = 128

// Mask is a set of pixels, as runs from a first index up to an end.
type Mask [][2]int

// NewMask returns the pixels of a picture whose centres lie in any of the polygons.
func NewMask(polygons []stream.Polygon, width, height int) Mask {
	if len(polygons) == 0 {
		return nil
	}
	var m Mask
	for i := range width * height {
		x, y := (float32(i%width)+0.5)/float32(width), (float32(i/width)+0.5)/float32(height)
		switch {
		case !slices.ContainsFunc(polygons, func(p stream.Polygon) bool { return p.Contains(x, y) }):
		case len(m) > 0 && m[len(m)-1][1] == i:
			m[len(m)-1][1]++
		default:
			m = append(m, [2]int{i, i + 1})
		}
	}
	return m
}

// Paint makes the masked pixels flat, so that nothing in them moves.
func (m Mask) Paint(pix []byte) {
	for _, run := range m {
		span := pix[run[0]:run[1]]
		span[0] = maskLevel
		for done := 1; done < len(span); done *= 2 {
			copy(span[done:], span[:done])
		}
	}
}
