package stream

import "testing"

func TestPolygonContains(t *testing.T) {
	notched := Polygon{{0, 0}, {0.5, 0.5}, {1, 0}, {1, 1}, {0, 1}}
	for point, want := range map[[2]float32]bool{{0.5, 0.25}: false, {0.1, 0.25}: true, {0.5, 0.75}: true, {1, 1}: true, {0, 0.5}: true} {
		if got := notched.Contains(point[0], point[1]); got != want {
			t.Errorf("%v: got %v", point, got)
		}
	}
	if err := notched.Check(); err != nil {
		t.Error(err)
	}
}

func TestPolygonsThatAreRefused(t *testing.T) {
	for _, p := range []Polygon{nil, {{0, 0}, {1, 1}}, {{0, 0}, {0.5, 0.5}, {1, 1}}, {{0, 0}, {320, 0}, {320, 240}}} {
		if p.Check() == nil {
			t.Errorf("%v passed", p)
		}
	}
}
