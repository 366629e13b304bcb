package experiment

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/stream"
)

// pool averages the scores of a clip's groups and windows, by squared salience, as training weighs those of an action.
type pool struct {
	sums  []float64
	total float64
}

func (p *pool) add(s *stream.Scores) error {
	if p.sums == nil {
		p.sums = make([]float64, len(s.Labels))
	}
	for _, g := range s.Groups {
		weight := float64(g.Salience) * float64(g.Salience)
		for label, score := range g.Scores {
			p.sums[label] += weight * float64(score)
		}
		p.total += weight
	}
	return nil
}

// predict returns the best label and all the scores. A clip in which too little moves is background.
func (p *pool) predict(labels []string) (string, map[string]float64) {
	best, scores := stream.Background, map[string]float64{}
	if p.total > 0 {
		best = labels[slices.Index(p.sums, slices.Max(p.sums))]
	}
	for i, label := range labels {
		switch {
		case p.total > 0:
			scores[label] = p.sums[i] / p.total
		case label == best:
			scores[label] = 1
		default:
			scores[label] = 0
		}
	}
	return best, scores
}

// Report is the result of testing a set.
type Report struct {
	Accuracy float64  `json:"accuracy"`
	Clips    int      `json:"clips"`
	Labels   []string `json:"labels"`
	// Confusion counts clips by true label, and then by predicted label, both in the order of Labels.
	Confusion [][]int `json:"confusion"`
	// Precision and Recall leave out the labels for which they are undefined.
	Precision map[string]float64 `json:"precision"`
	Recall    map[string]float64 `json:"recall"`
	// AveragePrecision ranks the clips by each label's score, and leaves out a label that no clip has.
	AveragePrecision     map[string]float64 `json:"average_precision"`
	MeanAveragePrecision float64            `json:"mean_average_precision"`
	// Splits holds the accuracy on each of a set's published splits.
	Splits      map[string]float64 `json:"splits,omitempty"`
	Predictions []Prediction       `json:"predictions"`

	multiLabel bool
	rankings   []ranking // by label
}

// Prediction is the result for one clip.
type Prediction struct {
	Path string `json:"path"`
	// Start is in seconds, where the clip is a stretch of its video.
	Start float64 `json:"start,omitempty"`
	// Split is the fold or published split in which it was tested.
	Split string `json:"split,omitempty"`
	// Label and Also are the clip's labels. If the predicted one is among them, it is Label.
	Label     string             `json:"label"`
	Also      []string           `json:"also,omitempty"`
	Predicted string             `json:"predicted"`
	Scores    map[string]float64 `json:"scores"`
}

func (p Prediction) shows(label string) bool {
	return p.Label == label || slices.Contains(p.Also, label)
}

// test is one clip's trial.
type test struct {
	pool
	clip  int
	split string
}

func newReport(set *dataset.Set, known []string, tests []test) *Report {
	r := &Report{
		Clips: len(tests), Labels: slices.Concat(set.Labels, known), multiLabel: set.MultiLabel,
		Precision: map[string]float64{}, Recall: map[string]float64{}, AveragePrecision: map[string]float64{},
	}
	for _, t := range tests {
		c := set.Clips[t.clip]
		predicted, scores := t.predict(known)
		labels := c.Labels()
		if i := slices.Index(labels, predicted); i > 0 {
			labels[0], labels[i] = labels[i], labels[0]
		}
		r.Predictions = append(r.Predictions, Prediction{c.Path, c.Start.Seconds(), t.split, labels[0], labels[1:], predicted, scores})
		r.Labels = append(r.Labels, predicted)
	}
	r.Labels = slices.Compact(slices.Sorted(slices.Values(r.Labels)))
	for range r.Labels {
		r.Confusion = append(r.Confusion, make([]int, len(r.Labels)))
	}
	actual, predicted := map[string]float64{}, map[string]float64{}
	for _, p := range r.Predictions {
		r.Confusion[slices.Index(r.Labels, p.Label)][slices.Index(r.Labels, p.Predicted)]++
		actual[p.Label]++
		predicted[p.Predicted]++
	}
	for i, label := range r.Labels {
		right := float64(r.Confusion[i][i])
		r.Accuracy += right
		if actual[label] > 0 {
			r.Recall[label] = right / actual[label]
		}
		if predicted[label] > 0 {
			r.Precision[label] = right / predicted[label]
		}
	}
	r.Accuracy /= float64(r.Clips)
	r.rank()
	if len(set.Folds) == 0 && len(set.Splits) > 1 {
		r.bySplit()
	}
	return r
}

func (r *Report) rank() {
	var values []float64
	for i, label := range r.Labels {
		r.rankings = append(r.rankings, rank(r.Predictions, label))
		if curve := r.rankings[i].curve(evenly(r.Clips)); curve != nil {
			r.AveragePrecision[label] = averagePrecision(curve)
			values = append(values, r.AveragePrecision[label])
		}
	}
	r.MeanAveragePrecision = stat.Mean(values, nil)
}

func (r *Report) bySplit() {
	weights := map[string][]float64{}
	for i, p := range r.Predictions {
		if weights[p.Split] == nil {
			weights[p.Split] = make([]float64, r.Clips)
		}
		weights[p.Split][i] = 1
	}
	r.Splits = map[string]float64{}
	for name, w := range weights {
		r.Splits[name] = r.figure(w)
	}
}

// summary gives the headline figures, a line each.
func (r *Report) summary() string {
	lines := []string{fmt.Sprintf("accuracy %.1f%% (%.0f of %d clips)", 100*r.Accuracy, r.Accuracy*float64(r.Clips), r.Clips)}
	mean := 0.0
	for _, name := range slices.Sorted(maps.Keys(r.Splits)) {
		lines, mean = append(lines, fmt.Sprintf("split %s: %s", name, rateOf(r.Splits, name))), mean+r.Splits[name]/float64(len(r.Splits))
	}
	if r.Splits != nil {
		lines = append(lines, fmt.Sprintf("mean of the splits %.1f%%", 100*mean))
	}
	if r.multiLabel {
		lines = append(lines, fmt.Sprintf("mean average precision %.1f%%", 100*r.MeanAveragePrecision))
	}
	return strings.Join(lines, "\n")
}

func rateOf(rates map[string]float64, name string) string {
	if rate, ok := rates[name]; ok {
		return fmt.Sprintf("%.1f%%", 100*rate)
	}
	return "-"
}

// Print writes the confusion matrix, each label's precision and recall, and the accuracy.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "true \\ predicted\t%s\tprecision\trecall\t\n", strings.Join(r.Labels, "\t"))
	for i, label := range r.Labels {
		fmt.Fprintf(table, "%s\t", label)
		for _, count := range r.Confusion[i] {
			fmt.Fprintf(table, "%d\t", count)
		}
		fmt.Fprintf(table, "%s\t%s\t\n", rateOf(r.Precision, label), rateOf(r.Recall, label))
	}
	fmt.Fprintf(table, "\n%s\n", r.summary())
	return table.Flush()
}
