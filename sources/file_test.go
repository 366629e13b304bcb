package sources

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/stream"
)

func TestFilesRunBesideOneThatIsMissing(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "missing.mp4")
	r := startRig(t, "", missing, makeVideo(t, "-Cámara 1: 10%.MP4", 2), makeVideo(t, "gap.mkv", 4, withGap...), makeVideo(t, "one.mp4", 0.1))
	if err := r.Wait(); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
		t.Errorf("got %v", err)
	}
	for camera, want := range map[string]int{"-Cámara 1: 10%": 20, "gap": 20, "one": 1} {
		frames := r.recorded(camera)
		if len(frames) != want {
			t.Fatalf("%s has %d frames, want %d", camera, len(frames), want)
		}
		if last := frames[want-1]; last.Height != probeHeight || last.Time.Sub(frames[0].Time) != last.Offset {
			t.Errorf("%s ends with %+v, %d high", camera, last.Stamp, last.Height)
		}
	}
	if log := r.log.String(); strings.Count(log, "level=WARN") != 2 || !strings.Contains(log, "1 gap") || !strings.Contains(log, "too short") {
		t.Errorf("want a line about the gap and one about the single frame, got:\n%s", log)
	}
}

func TestALoopedFileIsALiveCamera(t *testing.T) {
	t.Parallel()
	r := startRig(t, "sources: {rehearsal: {type: file, loop: true, path: '"+makeVideo(t, "clip.mp4", 0.5)+"'}}")
	frames := r.awaitFrames("rehearsal", 12)
	checkOffsetsGrow(t, frames)
	for i, f := range frames {
		if restarts := i > 0 && i%5 == 0; restarts != (f.Break == stream.Gap) {
			t.Errorf("frame %d has break %q", i, f.Break)
		}
	}
}
