package video

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/synthetic"
)

func TestProbeFindsTheExcerptWithoutFrames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "-a: b.mp4")
	if err := (synthetic.Scene{Width: 64, Height: 48, Duration: time.Second}).WriteVideo(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	good := []Excerpt{{Path: path}, {path, time.Second / 2}}
	if !allDecode(t.Context(), good) {
		t.Error("sound excerpts need a process each")
	}
	faults := Probe(t.Context(), append(good, Excerpt{path, time.Minute}))
	if faults[0] != nil || faults[1] != nil || !errors.Is(faults[2], ErrNoFrames) {
		t.Errorf("got %v", faults)
	}
}
