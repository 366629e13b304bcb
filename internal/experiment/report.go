package experiment

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/stream"
)

// pool averages the scores of a clip's groups and windows, by salience.
type pool struct {
	sums  []float64
	total float64
}

func (p *pool) add(s *stream.Scores) error {
	if p.sums == nil {
		p.sums = make([]float64, len(s.Labels))
	}
	for _, g := range s.Groups {
		for label, score := range g.Scores {
			p.sums[label] += float64(g.Salience) * float64(score)
		}
		p.total += float64(g.Salience)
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
	Precision   map[string]float64 `json:"precision"`
	Recall      map[string]float64 `json:"recall"`
	Predictions []Prediction       `json:"predictions"`
}

// Prediction is the result for one clip.
type Prediction struct {
	Path      string             `json:"path"`
	Label     string             `json:"label"`
	Predicted string             `json:"predicted"`
	Scores    map[string]float64 `json:"scores"`
}

func newReport(set *dataset.Set, known []string, pools []pool) *Report {
	r := &Report{Clips: len(pools), Labels: slices.Concat(set.Labels, known), Precision: map[string]float64{}, Recall: map[string]float64{}}
	for i, c := range set.Clips {
		predicted, scores := pools[i].predict(known)
		r.Predictions, r.Labels = append(r.Predictions, Prediction{c.Path, c.Label, predicted, scores}), append(r.Labels, predicted)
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
	return r
}

// Print writes the confusion matrix, each label's precision and recall, and the accuracy.
func (r *Report) Print(w io.Writer) error {
	percent := func(rates map[string]float64, label string) string {
		if rate, ok := rates[label]; ok {
			return fmt.Sprintf("%.1f%%", 100*rate)
		}
		return "-"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "true \\ predicted\t%s\tprecision\trecall\t\n", strings.Join(r.Labels, "\t"))
	for i, label := range r.Labels {
		fmt.Fprintf(table, "%s\t", label)
		for _, count := range r.Confusion[i] {
			fmt.Fprintf(table, "%d\t", count)
		}
		fmt.Fprintf(table, "%s\t%s\t\n", percent(r.Precision, label), percent(r.Recall, label))
	}
	fmt.Fprintf(table, "\naccuracy %.1f%% (%.0f of %d clips)\n", 100*r.Accuracy, r.Accuracy*float64(r.Clips), r.Clips)
	return table.Flush()
}
