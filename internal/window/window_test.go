package window

import (
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/parts"
)

// people returns a hop with a part at each place, the first the heaviest.
func people(xs ...float32) *parts.Hop {
	h := new(parts.Hop)
	for i, x := range xs {
		h.Parts = append(h.Parts, parts.Part{
			Members: make([]int32, leastTrajectories), Extent: parts.Extent{Left: x, Right: x + 0.05}, Mass: 1 / float32(i+1), Weight: 1,
		})
	}
	return h
}

// slide adds hops of a second each, and returns the ids of each window's groups.
func slide(o Options, hops ...*parts.Hop) (ids [][]int) {
	s := Slider{Options: o}
	for i, h := range hops {
		s.Add(h, time.Duration(i)*time.Second, time.Duration(i+1)*time.Second)
		var now []int
		for _, g := range s.Groups() {
			now = append(now, g.ID)
		}
		ids = append(ids, now)
	}
	return ids
}

func TestGroupsKeepTheirIDsAsTheyMergeSplitAndEnd(t *testing.T) {
	apart := func() *parts.Hop { return people(-0.2, 0.1) }
	got := slide(Options{Length: 2 * time.Second}, apart(), apart(), people(-0.2, 0.1, -0.05), apart(), apart(), people(), people(), people(0.1))
	want := [][]int{{1, 2}, {1, 2}, {1}, {1}, {1, 3}, {1, 3}, nil, {4}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWholeMakesOneGroup(t *testing.T) {
	if got := slide(Options{Length: time.Second, Whole: true}, people(-0.5, 0, 0.5)); len(got[0]) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestTooLittleMotionIsNoGroupAndTooManyGroupsAreCut(t *testing.T) {
	few := people(0)
	few.Parts[0].Members = few.Parts[0].Members[1:]
	got := slide(Options{Length: time.Second}, few, people(0, 1, 2, 3, 4, 5, 6, 7, 8, 9))
	if len(got[0]) != 0 || len(got[1]) != MaxGroups {
		t.Errorf("got %v", got)
	}
}

func TestExtentHoldsOnlyThePartsThatRaiseTheLabel(t *testing.T) {
	h, s := people(0, 0.1, 0.2), Slider{Options: Options{Length: time.Second}}
	for i, evidence := range [][]float32{{-1, 1, 0}, {1, -1, 0}, {1, -1, -1}} {
		h.Parts[i].Evidence = evidence
	}
	s.Add(h, 0, time.Second)
	for label, want := range [][2]float32{{0.1, 0.25}, {0, 0.05}, {0, 0.25}} {
		if e := s.Groups()[0].Extent(label); [2]float32{e.Left, e.Right} != want {
			t.Errorf("label %d: got %v, want %v", label, e, want)
		}
	}
}
