package experiment

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageText string

// page is what page.html shows.
type page struct {
	Source   string
	Table    [][]string
	Sections []section
}

type section struct {
	Name, Summary string
	Labels        []string
	Rows          []labelRow
	Mistakes      []Prediction
}

// labelRow is a label's row of the confusion matrix, and its curve.
type labelRow struct {
	Label, Precision, Recall, AveragePrecision string
	Cells                                      []cell
	// Curve is a path in a square of 100, with recall across and precision up.
	Curve string
}

type cell struct {
	Count int
	Share float64 // of its row
	Right bool
}

// WritePage writes the report as a web page that needs no other file. source names the data.
func (r *Report) WritePage(w io.Writer, source string) error {
	return page{Source: source, Sections: []section{r.section("")}}.write(w)
}

// WritePage writes the Table, and then each variant's report.
func (c *Comparison) WritePage(w io.Writer, source string) error {
	p := page{Source: source, Table: c.Table()}
	for _, v := range c.Variants {
		p.Sections = append(p.Sections, v.Report.section(v.Name))
	}
	return p.write(w)
}

func (p page) write(w io.Writer) error {
	t, err := template.New("page").Parse(pageText)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Report) section(name string) section {
	const mostMistakes = 25
	s := section{Name: name, Summary: r.summary(), Labels: r.Labels}
	for i, label := range r.Labels {
		row := labelRow{Label: label, Precision: rateOf(r.Precision, label), Recall: rateOf(r.Recall, label), AveragePrecision: rateOf(r.AveragePrecision, label)}
		total := 0
		for _, count := range r.Confusion[i] {
			total += count
		}
		for j, count := range r.Confusion[i] {
			row.Cells = append(row.Cells, cell{count, float64(count) / float64(max(total, 1)), i == j})
		}
		row.Curve = steps(r.rankings[i].curve(evenly(r.Clips)))
		s.Rows = append(s.Rows, row)
	}
	s.Mistakes = slices.DeleteFunc(slices.Clone(r.Predictions), func(p Prediction) bool { return p.shows(p.Predicted) })
	margin := func(p Prediction) float64 { return p.Scores[p.Predicted] - p.Scores[p.Label] }
	slices.SortStableFunc(s.Mistakes, func(a, b Prediction) int { return cmp.Compare(margin(b), margin(a)) })
	s.Mistakes = s.Mistakes[:min(len(s.Mistakes), mostMistakes)]
	return s
}

// steps draws a curve as averagePrecision measures it.
func steps(curve []curvePoint) string {
	var path strings.Builder
	recall, verb := 0.0, "M0 "
	for _, p := range curve {
		if p.recall > recall {
			fmt.Fprintf(&path, "%s%.1fH%.1f", verb, 100*(1-p.precision), 100*p.recall)
			recall, verb = p.recall, "V"
		}
	}
	return path.String()
}
