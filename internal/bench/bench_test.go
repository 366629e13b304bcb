package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/synthetic"
	_ "github.com/streamrec/streamrec/sources"
	_ "github.com/streamrec/streamrec/stages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newJob measures a second of video that is not 320×240.
func newJob(t *testing.T) Job {
	t.Helper()
	path := filepath.Join(t.TempDir(), "clip.mp4")
	err := synthetic.Scene{Width: 160, Height: 90, Duration: time.Second}.WriteVideo(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	job := Job{Video: path, Command: []string{"ffmpeg", "-i", path, "-f", "null", "-"}, Runs: 1, Baseline: true}
	if job.Length, err = Measure(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	if job.Pipeline, err = graph.Parse("pipeline.yaml", "stages: {prepare: }", graph.Options{Inputs: []string{path}, Model: &graph.Model{}}); err != nil {
		t.Fatal(err)
	}
	return job
}

func measure(t *testing.T, job Job) (Result, string) {
	t.Helper()
	report := NewReport()
	var text strings.Builder
	if err := report.Add(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	if err := report.Print(&text); err != nil {
		t.Fatal(err)
	}
	return report.Videos[0], text.String()
}

func TestEveryCostIsMeasured(t *testing.T) {
	cvtest.Install(t)
	r, text := measure(t, newJob(t))
	if r.Frames != synthetic.Rate || r.Duration < 0.99 || r.Duration > 1.01 || r.CPU <= 0 || r.Decoding <= 0 ||
		len(r.Stages) != 1 || r.Stages[0].Seconds <= 0 || r.Ratio == nil || *r.Baseline <= 0 || *r.Ratio != *r.Baseline/r.CPU {
		t.Errorf("got %+v", r)
	}
	if !strings.Contains(text, "prepare") || !strings.Contains(text, "as fast as the baseline") {
		t.Errorf("got:\n%s", text)
	}
}

func TestWithoutOpenCVOnlyTheRatioIsMissing(t *testing.T) {
	job := newJob(t)
	ffmpeg, err := exec.LookPath("ffmpeg")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir())
	if err := os.Symlink(ffmpeg, filepath.Join(os.Getenv("PATH"), "ffmpeg")); err != nil {
		t.Fatal(err)
	}
	if r, text := measure(t, job); r.Ratio != nil || r.CPU <= 0 || !strings.Contains(text, "No baseline: streamrec-cv is neither") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAFailedRunGivesNoFigure(t *testing.T) {
	job := newJob(t)
	job.Command[2] = "absent.mp4"
	if err := NewReport().Add(t.Context(), job); err == nil || !strings.Contains(err.Error(), "No such file") {
		t.Errorf("got %v", err)
	}
}
