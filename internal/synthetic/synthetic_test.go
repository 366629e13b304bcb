package synthetic

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/dataset"
)

func render(s Scene) (frames [][]byte) {
	for _, pix := range s.Frames() {
		frames = append(frames, pix)
	}
	return frames
}

// moved counts the pixels that differ by more than noise, in the left and the right half.
func moved(a, b []byte) (halves [2]int) {
	for i := range a {
		if d := int(a[i]) - int(b[i]); d*d > 20*20 {
			halves[i%DefaultWidth*2/DefaultWidth]++
		}
	}
	return halves
}

func TestSeedDecidesThePictures(t *testing.T) {
	first := render(Clip("fight", 1))
	if !slices.EqualFunc(first, render(Clip("fight", 1)), bytes.Equal) {
		t.Error("one seed gave two videos")
	}
	if bytes.Equal(first[0], render(Clip("fight", 2))[0]) {
		t.Error("two seeds gave one picture")
	}
}

func TestActsKeepToTheirTimeAndPlace(t *testing.T) {
	frames := render(Scene{Seed: 3, Duration: 5 * time.Second, Acts: []Act{
		{Action: Fight, Onset: time.Second, Duration: time.Second, X: 0.22, Waiting: true},
		{Action: Fall, Onset: 3 * time.Second, Duration: time.Minute, X: 0.78, Waiting: true},
	}})
	if len(frames) != 5*Rate {
		t.Fatalf("got %d frames", len(frames))
	}
	for second, want := range [][2]bool{{false, false}, {true, false}, {false, false}, {false, true}, {false, false}} {
		n := second*Rate + Rate/2
		if got := moved(frames[n], frames[n+1]); [2]bool{got[0] > 0, got[1] > 0} != want {
			t.Errorf("second %d: %v pixels moved on the left and right, want movement %v", second, got, want)
		}
	}
}

func TestEveryClipShowsMovement(t *testing.T) {
	for _, label := range Labels {
		for seed := range uint64(7) {
			frames := render(Clip(label, seed))
			if got := moved(frames[0], frames[len(frames)-1]); got[0]+got[1] < 500 {
				t.Errorf("%s, seed %d: only %v pixels moved", label, seed, got)
			}
		}
	}
}

func TestWrittenSetIsReadBack(t *testing.T) {
	dir := t.TempDir()
	if err := WriteSet(t.Context(), dir, 1, 0); err != nil {
		t.Fatal(err)
	}
	set, err := dataset.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(set.Labels, Labels) {
		t.Errorf("got labels %q", set.Labels)
	}
	decoded, err := exec.CommandContext(t.Context(), "ffmpeg", "-i", set.Clips[0].File, "-f", "rawvideo", "-pix_fmt", "gray", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	drawn := slices.Concat(render(Clip("fall", 0))...)
	if len(decoded) != len(drawn) {
		t.Fatalf("decoded %d bytes of %d", len(decoded), len(drawn))
	}
	if got := moved(decoded, drawn); got[0]+got[1] > len(drawn)/200 {
		t.Errorf("%v pixels differ from those drawn", got)
	}
}

func TestFailedWriteNamesFileAndCause(t *testing.T) {
	err := Clip("fall", 0).WriteVideo(t.Context(), filepath.Join(t.TempDir(), "absent", "a.mp4"))
	if err == nil || !strings.Contains(err.Error(), "a.mp4") || !strings.Contains(err.Error(), "No such file") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCrowd(b *testing.B) {
	for b.Loop() {
		render(Crowd(1, 10*time.Second))
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*10*Rate), "µs/frame")
}
