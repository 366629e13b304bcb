package video_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// countStarts puts a script before ffmpeg on the PATH, and returns what counts its runs since the last call.
func countStarts(t *testing.T) func() int {
	ffmpeg, err := exec.LookPath("ffmpeg")
	if err != nil {
		t.Fatal(err)
	}
	script := writeFile(t, "ffmpeg", []byte("#!/bin/sh\necho >> \"$0.starts\"\nexec '"+ffmpeg+"' \"$@\"\n"))
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(script)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		starts, _ := os.ReadFile(script + ".starts")
		_ = os.Remove(script + ".starts")
		return len(starts)
	}
}

func TestABatchGivesWhatEachExcerptGivesAlone(t *testing.T) {
	first := generate(t, "a.ts", pattern("128x96", 30, 3), h264)
	sound := []video.Excerpt{
		{Path: first},
		{Path: generate(t, "b.avi", pattern("160x90", 10, 1), "-c:v mpeg4 -bf 2")},
		{Path: convert(t, "c.mp4", "-c copy", "-i", first), Start: time.Second, End: 2 * time.Second},
		{Path: writeFile(t, "jumps.ts", contents(t, first), contents(t, first))},
	}
	damaged := video.Excerpt{Path: convert(t, "d.ts", "-c copy -bsf:v noise=amount=500", "-i", first)}
	endless := video.Excerpt{Path: generate(t, "e.mp4", "color=s=64x16:r=10:d=30", h264)}
	starts := countStarts(t)
	for _, c := range []struct {
		name     string
		excerpts []video.Excerpt
		options  video.Options
		starts   int
	}{
		{"sound", sound, video.Options{Height: 64, Mirror: true}, 1},
		{"one damaged", []video.Excerpt{sound[0], damaged}, small, 3},
		{"one longer than its size suggests", []video.Excerpt{endless, sound[1]}, video.Options{}, 2},
	} {
		batch := video.Batch{Excerpts: c.excerpts}
		for i, e := range c.excerpts {
			alone := c.options
			alone.Start, alone.End = e.Start, e.End
			want, wantFaults := readAll(t, e.Path, alone)
			r, err := batch.Open(t.Context(), i, c.options)
			if err != nil {
				t.Fatal(err)
			}
			expectFrames(t, c.name, r, want, wantFaults)
			if err := r.Close(); err != nil {
				t.Error(err)
			}
		}
		if got, err := starts()-len(c.excerpts), batch.Close(); got != c.starts || err != nil {
			t.Errorf("%s: ffmpeg started %d times, want %d; closing gave %v", c.name, got, c.starts, err)
		}
	}
}

func expectFrames(t *testing.T, name string, r *video.Reader, want []*stream.Frame, faults string) {
	t.Helper()
	var f stream.Frame
	for i, w := range want {
		if err := r.Read(&f); err != nil || f.Stamp != w.Stamp || !bytes.Equal(f.Pix, w.Pix) {
			t.Fatalf("%s: frame %d has %+v and error %v; want %+v, and the same pixels", name, i, f.Stamp, err, w.Stamp)
		}
	}
	if err := r.Read(&f); !errors.Is(err, io.EOF) || r.Faults() != faults {
		t.Errorf("%s: ended with %v and faults %q, want EOF and %q", name, err, r.Faults(), faults)
	}
}
