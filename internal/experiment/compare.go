package experiment

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"text/tabwriter"
)

// Variant is a pipeline that differs from the others only after its trajectories.
type Variant struct {
	Name     string
	Pipeline Loader
}

// Result is how one variant did. Its figure is the accuracy, or the mean average precision where clips have several labels.
type Result struct {
	Name   string   `json:"name"`
	Figure Estimate `json:"figure"`
	// Gain is over the first variant, on the same clips.
	Gain   Estimate `json:"gain"`
	Report *Report  `json:"report"`
	// Mirrored is the report on the mirrored test clips, and Kept the share of predictions that they leave unchanged.
	Mirrored *Report  `json:"mirrored,omitempty"`
	Kept     *float64 `json:"kept,omitempty"`
}

// Comparison holds a Result for each variant.
type Comparison struct {
	Variants []Result `json:"variants"`
}

// Compare cross-validates variants, as CrossValidate does, on trajectories that are extracted once.
// With Mirror, it tests every model on the plain and on the mirrored clips.
func (e *Experiment) Compare(ctx context.Context, folds int, variants []Variant) (*Comparison, error) {
	results, err := e.validate(ctx, folds, variants, true)
	if err != nil {
		return nil, err
	}
	first := results[0].Report
	for i := range results {
		r := &results[i]
		r.Figure = r.Report.estimate(rand.New(rand.NewPCG(e.Seed, 0)))
		r.Gain = bootstrap(len(first.Predictions), rand.New(rand.NewPCG(e.Seed, 0)), func(weights []float64) float64 {
			return r.Report.figure(weights) - first.figure(weights)
		})
		if r.Mirrored != nil {
			kept := 0
			for j, p := range r.Report.Predictions {
				if p.Predicted == r.Mirrored.Predictions[j].Predicted {
					kept++
				}
			}
			r.Kept = new(float64(kept) / float64(r.Report.Clips))
		}
	}
	return &Comparison{results}, nil
}

// Table returns the comparison as a header and a row for each variant, in per cent.
func (c *Comparison) Table() [][]string {
	first := c.Variants[0]
	rows := [][]string{{"variant", first.Report.figureName(), "95% interval", "gain", "95% interval"}}
	if first.Mirrored != nil {
		rows[0] = append(rows[0], "mirrored", "predictions kept")
	}
	for i, r := range c.Variants {
		row := []string{r.Name, fmt.Sprintf("%.1f", 100*r.Figure.Value), fmt.Sprintf("%.1f to %.1f", 100*r.Figure.Low, 100*r.Figure.High), "-", "-"}
		if i > 0 {
			row[3], row[4] = fmt.Sprintf("%+.1f", 100*r.Gain.Value), fmt.Sprintf("%+.1f to %+.1f", 100*r.Gain.Low, 100*r.Gain.High)
		}
		if r.Mirrored != nil {
			row = append(row, fmt.Sprintf("%.1f", 100*r.Mirrored.figure(evenly(r.Mirrored.Clips))), fmt.Sprintf("%.1f", 100**r.Kept))
		}
		rows = append(rows, row)
	}
	return rows
}

// Print writes the Table.
func (c *Comparison) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range c.Table() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	fmt.Fprintf(table, "\nIn per cent, of %d tests. Gains are over the first row.\n", c.Variants[0].Report.Clips)
	return table.Flush()
}
