package stream

import (
	"errors"
	"fmt"
)

// Polygon is an outline of x, y points, as fractions of the frame.
type Polygon [][2]float32

// Check reports a polygon that is given in pixels, or encloses nothing.
func (p Polygon) Check() error {
	flat := true
	for i, c := range p {
		if !(c[0] >= 0 && c[0] <= 1 && c[1] >= 0 && c[1] <= 1) {
			return fmt.Errorf("point [%g, %g] is outside the frame; give fractions from 0 to 1, not pixels", c[0], c[1])
		}
		a, b := p[0], p[max(i-1, 0)]
		flat = flat && (b[0]-a[0])*(c[1]-a[1]) == (b[1]-a[1])*(c[0]-a[0])
	}
	if flat {
		return errors.New("a polygon needs at least 3 points that are not on one line")
	}
	return nil
}

// Contains reports whether a point is inside, by the even-odd rule.
func (p Polygon) Contains(x, y float32) bool {
	// The rule leaves out right and bottom edges, but a polygon drawn to the frame's edge should hold it.
	const almostOne = 1 - 1e-6
	x, y = min(x, almostOne), min(y, almostOne)
	inside := false
	for i, a := range p {
		b := p[(i+1)%len(p)]
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])/(b[1]-a[1])*(b[0]-a[0]) {
			inside = !inside
		}
	}
	return inside
}
