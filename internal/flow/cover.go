package flow

import "image"

// cover turns sets of tiles into rectangles.
type cover struct {
	columns, rows int
	was, todo     []bool
	areas, stale  []image.Rectangle
}

func newCover(columns, rows int) cover {
	return cover{columns: columns, rows: rows, was: make([]bool, columns*rows), todo: make([]bool, columns*rows)}
}

// next covers the active tiles, and those that were active at the last call only.
func (c *cover) next(active []bool) (areas, stale []image.Rectangle) {
	for i, is := range active {
		c.was[i] = c.was[i] && !is
	}
	c.stale = c.take(c.stale[:0], c.was)
	copy(c.todo, active)
	c.areas = c.take(c.areas[:0], c.todo)
	copy(c.was, active)
	return c.areas, c.stale
}

// take empties a set of tiles into rectangles, tall ones first, as the filters run down the columns.
func (c *cover) take(areas []image.Rectangle, set []bool) []image.Rectangle {
	for i := range set {
		if !set[i] {
			continue
		}
		x, y := i%c.columns, i/c.columns
		run := func(x int) (n int) {
			for y+n < c.rows && set[(y+n)*c.columns+x] {
				n++
			}
			return n
		}
		w, h := 1, run(x)
		for x+w < c.columns && run(x+w) == h {
			w++
		}
		for row := range h {
			clear(set[i+row*c.columns:][:w])
		}
		areas = append(areas, image.Rect(x*tileSide, y*tileSide, (x+w)*tileSide, (y+h)*tileSide))
	}
	return areas
}
