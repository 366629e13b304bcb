package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/synthetic"
)

func TestTrainAndEvalOnSyntheticClips(t *testing.T) {
	t.Parallel()
	s := studio{T: t, dir: t.TempDir()}
	s.must(synthetic.WriteSet(t.Context(), filepath.Join(s.dir, "clips"), 3, 1, "fight", "fall"))
	small := s.write("small.yaml", []byte("stages: {prepare: {height: 128}, trajectories: , flip: , parts: {gaussians: 8}, fisher: , classify: , events: }"))
	if _, log := s.execute("streamrec", "train", "clips", "-c", small, "-o", "a.model"); !strings.Contains(log, `lower events.threshold" labels=fall,fight`) {
		t.Errorf("three clips of a label gave no warning:\n%s", log)
	}
	model := s.read("a.model")

	t.Run("any number of cores gives the same model", func(t *testing.T) {
		s := studio{T: t, dir: s.dir}
		s.execute("env", "GOMAXPROCS=1", "streamrec", "train", "clips", "-c", small, "-o", "b.model")
		if !bytes.Equal(model, s.read("b.model")) {
			t.Error("the models differ")
		}
	})

	t.Run("mirrored clips are recognised", func(t *testing.T) {
		s := studio{T: t, dir: s.dir}
		var r experiment.Report
		out, _ := s.execute("streamrec", strings.Fields("eval clips --model a.model --mirror --json")...)
		s.must(json.Unmarshal(out, &r))
		if r.Accuracy != 1 || r.Clips != 6 || !slices.EqualFunc(r.Confusion, [][]int{{3, 0}, {0, 3}}, slices.Equal) || r.Predictions[5].Scores["fight"] < 0.5 {
			t.Errorf("got %s", out)
		}
	})

	t.Run("a failure says why and destroys nothing", func(t *testing.T) {
		s := studio{T: t, dir: s.dir}
		s.write("clips/fall/broken.mp4", []byte("<html>"))
		for args, want := range map[string]string{
			"train clips -o a.model":      "broken.mp4",
			"train absent -o a.model":     "absent",
			"train clips -o small.yaml":   "small.yaml: not a streamrec model",
			"train clips -o gone/a.model": "gone/a.model: no such file",
			"eval clips --model gone":     "gone: no such file",
			"eval clips --model a.model -c " + s.write("other.yaml", []byte("stages: {prepare: {height: 240}, trajectories: , flip: , parts: , fisher: , classify: , events: }")): "height",
		} {
			cmd := exec.CommandContext(t.Context(), "streamrec", strings.Fields(args)...)
			cmd.Dir = s.dir
			if out, err := cmd.CombinedOutput(); err == nil || !bytes.Contains(out, []byte(want)) {
				t.Errorf("%s: error %v, and no %q in:\n%s", args, err, want, out)
			}
		}
		if files, _ := os.ReadDir(s.dir); !bytes.Equal(model, s.read("a.model")) || len(files) != 5 {
			t.Errorf("the model has changed, or the folder has more than its five entries: %v", files)
		}
	})
}
