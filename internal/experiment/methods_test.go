package experiment_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/convnet/nettest"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/stages"
)

// smallLoader gives the default pipeline with small frames and codebooks, and then settings such as "flip.method=eig".
func smallLoader(preset string, settings ...string) experiment.Loader {
	set := map[string]string{"prepare.height": "96", "trajectories.budget": "100", "parts.dim": "8", "parts.gaussians": "8", "parts.weighted": "false"}
	for _, s := range settings {
		key, value, _ := strings.Cut(s, "=")
		set[key] = value
	}
	return func(m *model.Model) (*graph.Pipeline, error) {
		return streamrec.Load("", graph.Options{Model: m, NoModel: m == nil, Set: set, Preset: stages.Presets[preset]})
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// scoreGap returns the most that a clip's score differs between two reports.
func scoreGap(a, b *experiment.Report) (gap float64) {
	for i, p := range a.Predictions {
		gap = max(gap, math.Abs(p.Scores["fight"]-b.Predictions[i].Scores["fight"]))
	}
	return gap
}

func TestMethods(t *testing.T) {
	dir := t.TempDir()
	for i := range 8 {
		label, scene := "fight", synthetic.Clip("fight", uint64(i))
		if i%2 == 1 {
			label, scene.Acts = "walk", []synthetic.Act{{Action: synthetic.Walk, Onset: time.Second}}
		}
		scene.Width, scene.Height = 128, 96
		must(0, os.MkdirAll(filepath.Join(dir, label), 0o750))(t)
		must(0, scene.WriteVideo(t.Context(), filepath.Join(dir, label, fmt.Sprint(i, ".mp4"))))(t)
	}
	with := func(load experiment.Loader) *experiment.Experiment {
		return &experiment.Experiment{Set: must(dataset.Read(dir))(t), Pipeline: load, Seed: 1}
	}
	// stored trains a model on the middle clips, and tests it there from its file with no setting given.
	stored := func(t *testing.T, load experiment.Loader) (path string, test func(mirror bool) *experiment.Report) {
		path, e := filepath.Join(t.TempDir(), "a.model"), with(load)
		e.Set.Clips = e.Set.Clips[2:6]
		must(0, must(e.Train(t.Context()))(t).Save(path))(t)
		return path, func(mirror bool) *experiment.Report {
			e.Pipeline, e.Mirror = smallLoader("fast"), mirror
			return must(e.Test(t.Context(), must(model.Load(path))(t)))(t)
		}
	}

	t.Run("compare", func(t *testing.T) {
		var variants []experiment.Variant
		for _, method := range []string{"none", "flow", "mi-sift", "geig", "augment"} {
			variants = append(variants, experiment.Variant{Name: method, Pipeline: smallLoader("fast", "flip.method="+method, "flip.descriptors=[hof]")})
		}
		e := with(nil)
		e.Mirror = true
		results := must(e.Compare(t.Context(), 2, append(variants, variants[3])))(t).Variants
		for _, r := range results {
			if gap := scoreGap(r.Report, r.Mirrored); (gap < 0.01) != (r.Name != "none") || r.Figure.Low > r.Figure.Value || r.Figure.Value < 0.75 {
				t.Errorf("%s: %+v, and mirroring moves a score by %.3f", r.Name, r.Figure, gap)
			}
		}
		if !reflect.DeepEqual(results[5].Report.Predictions, results[3].Report.Predictions) {
			t.Error("a variant depends on those before it")
		}
	})

	t.Run("the reference preset is stored", func(t *testing.T) {
		cvtest.Install(t)
		if _, test := stored(t, smallLoader("reference", "flip.descriptors=[mbhx]")); test(false).Accuracy < 1 {
			t.Error("the model does not know its own clips")
		}
	})

	t.Run("nets and learnt transforms are stored and reused", func(t *testing.T) {
		cvtest.Install(t)
		onnx := filepath.Join(t.TempDir(), "net.onnx")
		must(0, os.WriteFile(onnx, nettest.Convolution(3, 8, func(filter, _, column int) float32 { return float32(column*filter - 3) }), 0o600))(t)
		nets := fmt.Sprintf("trajectories.nets={net: {file: %q, layers: [%s]}}", onnx, nettest.Layer)
		settings := []string{nets, "flip.descriptors=[hof, net1_st, net1_ch]", "flip.methods={net1_st: learn, hof: eig}"}
		path, test := stored(t, smallLoader("fast", settings...))
		plain := test(false)
		if gap := scoreGap(plain, test(true)); gap > 0.05 || plain.Accuracy < 0.85 {
			t.Errorf("accuracy %g, and mirroring moves a score by %.3f", plain.Accuracy, gap)
		}

		other := with(smallLoader("fast", append(settings, "flip.reuse="+path, "flip.method=none")...))
		other.Set.Clips = slices.Delete(other.Set.Clips, 2, 6)
		lender, borrower := must(model.Load(path))(t), must(other.Train(t.Context()))(t)
		if len(lender.Forms) != 1 || !reflect.DeepEqual(lender.Forms, borrower.Forms) || !lender.MirrorPass || borrower.MirrorPass {
			t.Errorf("transforms %v and %v, mirrored passes %v and %v", lender.Forms, borrower.Forms, lender.MirrorPass, borrower.MirrorPass)
		}
		_, err := with(smallLoader("fast", "flip.method=learn", "flip.reuse="+path)).Train(t.Context())
		if err == nil || !strings.Contains(err.Error(), "it was not trained with learn for hog") {
			t.Errorf("reusing what the model lacks: %v", err)
		}
	})

	t.Run("all undecodable clips are named first", func(t *testing.T) {
		e := with(smallLoader("fast"))
		e.Set.Clips[1].File = filepath.Join(t.TempDir(), "text.mp4")
		must(0, os.WriteFile(e.Set.Clips[1].File, []byte("no video"), 0o600))(t)
		e.Set.Clips[7].Start = time.Minute
		e.Set.Clips = slices.Delete(e.Set.Clips, 2, 6)
		var phases []string
		e.Progress = func(phase string, _ int) func() {
			phases = append(phases, phase)
			return func() {}
		}
		_, err := e.Train(t.Context())
		if err == nil || strings.Count(err.Error(), "\n") != 1 || !strings.Contains(err.Error(), "text.mp4: ") || !strings.Contains(err.Error(), "7.mp4: no frame") || len(phases) != 1 {
			t.Errorf("after %v: %v", phases, err)
		}
	})
}
