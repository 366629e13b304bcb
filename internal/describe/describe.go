// Package describe turns the flow around a trajectory into descriptors.
//
// Each frame's pixels are summed once into a Grid of small cells, and a Tube
// adds up cells as it follows a trajectory. A trajectory's descriptors lie side
// by side in one row of floats. Within one, the order is time, row, column, bin.
package describe

// Kind is one descriptor, and its place in a row.
type Kind struct {
	Name         string
	Offset, Size int
	// Mirror says what the mirrored video gives: element i of it is Sign times element From of this.
	// It is nil where only a pass over the mirrored video can tell.
	Mirror []Source
}

// Source is where a mirrored element comes from.
type Source struct {
	From int
	Sign float32
}

// Of returns the kind's part of a row.
func (k Kind) Of(row []float32) []float32 { return row[k.Offset:][:k.Size] }

// Reflect fills dst with what the mirrored video gives in place of the descriptor d.
func (k Kind) Reflect(dst, d []float32) {
	for i, s := range k.Mirror {
		dst[i] = s.Sign * d[s.From]
	}
}

// Indices of Kinds.
const (
	HOG = iota
	HOF
	MBHx
	MBHy
	LMS
)

// Kinds lists the hand-crafted descriptors.
var Kinds = Place(
	cells("hog", 2, directions(4)),
	cells("hof", 2, append(directions(4), Source{bins, 1})),
	cells("mbhx", 2, directions(8)),
	cells("mbhy", 2, directions(4)),
	cells("lms", 3, []Source{{0, -1}, {1, 1}, {2, 1}, {3, 1}}),
)

// Width is the length of a row of Kinds.
var Width = Kinds.Width()

// directions reflects a histogram: bin b comes from bin about − b.
func directions(about int) (cell []Source) {
	for b := range bins {
		cell = append(cell, Source{(about + bins - b) % bins, 1})
	}
	return cell
}

// cells returns a kind of side×side cells in each slot, given how one cell mirrors.
func cells(name string, side int, cell []Source) Kind {
	k := Kind{Name: name, Size: Slots * side * side * len(cell)}
	for i := range Slots * side * side {
		opposite := i - i%side + side - 1 - i%side
		for _, s := range cell {
			k.Mirror = append(k.Mirror, Source{opposite*len(cell) + s.From, s.Sign})
		}
	}
	return k
}

// Layout lists the descriptors of a row.
type Layout []Kind

// Place lays kinds side by side, in their own memory.
func Place(kinds ...Kind) Layout {
	width := 0
	for i := range kinds {
		kinds[i].Offset = width
		width += kinds[i].Size
	}
	return kinds
}

// Names lists the descriptors' names.
func (l Layout) Names() (names []string) {
	for _, k := range l {
		names = append(names, k.Name)
	}
	return names
}

// Width returns the length of a row.
func (l Layout) Width() int { return l[len(l)-1].Offset + l[len(l)-1].Size }
