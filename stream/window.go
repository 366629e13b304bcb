package stream

import "slices"

// Window holds the Fisher vectors of one window. A camera yields one every hop, also while nothing moves.
type Window struct {
	Lease
	Span
	// Groups is empty where too little moves.
	Groups []GroupVector
}

// GroupVector describes one group of nearby moving people.
type GroupVector struct {
	// ID, Salience and Boxes are as in GroupScores.
	ID       int
	Salience float32
	Boxes    []Box
	Vector   []float32
	// Mirrored is empty, or the Vector that the mirrored video gives.
	Mirrored []float32
}

var windows Pool[Window, *Window]

// NewWindow returns a pooled Window with n arbitrary groups. The caller fills it, and releases it.
func NewWindow(n int) *Window {
	w := windows.Get()
	w.Groups = slices.Grow(w.Groups[:0], n)[:n]
	return w
}
