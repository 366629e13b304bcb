package video

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/synthetic"
)

func TestProbeFindsTheExcerptWithoutFrames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "-a: b.mp4")
	if err := (synthetic.Scene{Width: 64, Height: 48, Duration: time.Second}).WriteVideo(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	good := []Excerpt{{Path: path}, {Path: path, Start: time.Second / 2}}
	if !allDecode(t.Context(), good) {
		t.Error("sound excerpts need a process each")
	}
	faults := Probe(t.Context(), append(good, Excerpt{Path: path, Start: time.Minute}))
	if faults[0] != nil || faults[1] != nil || !strings.HasSuffix(fmt.Sprint(faults[2]), "start 1m0s is after the video's end") {
		t.Errorf("got %v", faults)
	}
}
