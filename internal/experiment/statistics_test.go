package experiment

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/streamrec/streamrec/internal/dataset"
)

func TestIntervals(t *testing.T) {
	if e := wilson(1, 60); math.Abs(e.Low-0.9398) > 1e-4 || math.Abs(e.High-1) > 1e-9 {
		t.Errorf("60 of 60: %+v", e)
	}
	values := make([]float64, 400)
	copy(values, evenly(320))
	got, want := bootstrap(400, rand.New(rand.NewPCG(1, 0)), func(w []float64) float64 { return stat.Mean(values, w) }), wilson(0.8, 400)
	if got.Value != 0.8 || math.Abs(got.Low-want.Low) > 0.01 || math.Abs(got.High-want.High) > 0.01 {
		t.Errorf("the bootstrap gives %+v, and Wilson's interval %+v", got, want)
	}
}

func TestSeveralLabelsAndThePage(t *testing.T) {
	const hostile = "<script>b"
	set := &dataset.Set{Labels: []string{hostile, "a"}, MultiLabel: true, Clips: []dataset.Clip{
		{Path: "1", Label: hostile, Also: []string{"a"}}, {Path: "<img>", Label: hostile}, {Path: "3", Label: "a"}, {Path: "4", Label: hostile},
	}}
	var tests []test
	for i, a := range []float64{0.9, 0.8, 0.3, 0.3} {
		tests = append(tests, test{pool: pool{sums: []float64{1 - a, a}, total: 1}, clip: i})
	}
	r := newReport(set, set.Labels, tests)
	// The tied clips count together: a is found at the precisions 1 and 2/4, and the other at 1/2, 2/3 and 3/4.
	want := ((1+0.5)/2 + (0.5+2.0/3+0.75)/3) / 2
	if r.Accuracy != 0.5 || math.Abs(r.MeanAveragePrecision-want) > 1e-9 || math.Abs(r.figure(evenly(4))-want) > 1e-9 {
		t.Errorf("accuracy %g, average precisions %v", r.Accuracy, r.AveragePrecision)
	}
	var b strings.Builder
	if err := r.WritePage(&b, "<b>"); err != nil {
		t.Fatal(err)
	}
	page := b.String()
	for _, text := range []string{"<script", "<img", "<b>", "ZgotmplZ"} {
		if strings.Contains(page, text) {
			t.Errorf("the page holds %s", text)
		}
	}
	worst, second := strings.Index(page, "<td>&lt;img&gt;</td>"), strings.Index(page, "<td>3</td>")
	if worst < 0 || second < worst || !strings.Contains(page, `d="M0 0.0H50.0V50.0H100.0"`) || !strings.Contains(page, "mean average precision 69.4%") {
		t.Errorf("the page lacks a mistake, a curve or the figure:\n%s", page)
	}
}
