package stream

import "testing"

func TestFrameIsNotReusedWhileReferenced(t *testing.T) {
	f := NewFrame(4, 4)
	copied := *f
	copied.Retain()
	f.Release()
	for range 100 {
		if other := NewFrame(4, 4); &other.Pix[0] == &copied.Pix[0] {
			t.Fatal("the pixels were handed out while a copy of the frame held them")
		}
	}
}

func TestReleasedFramesAreReusedWithAZeroStamp(t *testing.T) {
	seen := map[*Frame]bool{}
	for range 100 {
		f := NewFrame(4, 2)
		if f.Stamp != (Stamp{}) || len(f.Pix) != 8 {
			t.Fatalf("got %+v", f)
		}
		seen[f], f.Break = true, Gap
		f.Release()
	}
	// The race detector makes sync.Pool drop a quarter of its values.
	if len(seen) > 60 {
		t.Errorf("100 uses took %d frames", len(seen))
	}
}
