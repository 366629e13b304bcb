package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/alarms"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/events"
)

const hoursPerDay = 24

var tried = append([]float32{alarms.AsSet}, alarms.Candidates...)

// Calibration holds a threshold for each label of each camera.
type Calibration struct {
	Thresholds []Threshold `json:"thresholds"`
}

// Threshold is the choice for one label of one camera.
type Threshold struct {
	Camera string `json:"camera"`
	// Stage names the events stage.
	Stage   string         `json:"stage"`
	Label   string         `json:"label"`
	Verdict alarms.Verdict `json:"verdict"`
	// PerDay is the label's share of the camera's tolerated false alarms.
	PerDay float64 `json:"per_day"`
	// Hours is the length of the footage, and HoursNeeded what it takes to vouch for PerDay, if no more alarms come.
	Hours       float64 `json:"hours"`
	HoursNeeded float64 `json:"hours_needed"`
	Before      Point   `json:"before"`
	After       Point   `json:"after"`
}

// Point is what one threshold gives.
type Point struct {
	Threshold   float32 `json:"threshold"`
	FalseAlarms int     `json:"false_alarms"`
	// Recall is nil without labelled actions.
	Recall *float64 `json:"recall"`
}

// Calibrate takes the set for ordinary footage, and chooses thresholds at which each of its cameras
// raises at most perDay false alarms. It measures recall on actions, unless that is nil.
func (e *Experiment) Calibrate(ctx context.Context, p *graph.Pipeline, perDay float64, actions *dataset.Set) (*Calibration, error) {
	cameras := map[string]alerting{}
	for _, c := range e.Set.Clips {
		a, err := alertingOf(p, c.Camera)
		if err != nil {
			return nil, err
		}
		cameras[c.Camera] = a
	}
	// The actions come first: they are short, and a fault in them should not wait for days of footage.
	scored, err := e.scoreActions(ctx, p, actions, cameras)
	if err != nil {
		return nil, err
	}
	footage, err := e.watch(ctx, "watching footage", p, tried)
	if err != nil {
		return nil, err
	}
	c := &Calibration{Thresholds: []Threshold{}}
	for _, name := range slices.Sorted(maps.Keys(cameras)) {
		a := cameras[name]
		own := slices.DeleteFunc(slices.Clone(footage), func(v watched) bool { return v.Camera != name })
		found := replay(scored[a.model.ID], a.Options)
		for _, label := range slices.Sorted(maps.Keys(a.Rules)) {
			t := Threshold{Camera: name, Stage: a.stage, Label: label, PerDay: perDay / float64(len(a.Rules))}
			t.choose(a.Rules[label].Threshold, own, found)
			c.Thresholds = append(c.Thresholds, t)
		}
	}
	return c, nil
}

// scoreActions returns, by a model's id, the windows that it gives the actions.
// They were filmed elsewhere, so no camera's masks apply.
func (e *Experiment) scoreActions(ctx context.Context, p *graph.Pipeline, actions *dataset.Set, cameras map[string]alerting) (map[string][]watched, error) {
	scored := map[string][]watched{}
	general, err := p.Setup(camera)
	if actions == nil || err != nil {
		return scored, err
	}
	labelled := &Experiment{Set: actions, Progress: e.Progress}
	for _, a := range cameras {
		own := p
		if scored[a.model.ID] != nil {
			continue
		}
		if a.model.ID != general.Model.ID {
			if own, err = e.Pipeline(a.model); err != nil {
				return nil, err
			}
		}
		labelled.respell(a.model)
		if scored[a.model.ID], err = labelled.watch(ctx, "watching actions", own, nil); err != nil {
			return nil, err
		}
	}
	return scored, nil
}

// replay returns the alarms that kept windows raise under a camera's rules, but for its zones.
func replay(videos []watched, o events.Options) []watched {
	o.Rules = maps.Clone(o.Rules)
	for label, rule := range o.Rules {
		rule.Require = nil
		o.Rules[label] = rule
	}
	videos = slices.Clone(videos)
	for i, v := range videos {
		videos[i].Sweep = alarms.NewSweep(o, tried)
		for _, window := range v.windows {
			videos[i].Observe(window)
		}
		videos[i].Finish()
	}
	return videos
}

func (t *Threshold) choose(present float32, footage, actions []watched) {
	figures := func(videos []watched, threshold float32) EventFigures {
		if f := newEventReport(videos, threshold).Labels[t.Label]; f != nil {
			return *f
		}
		return EventFigures{}
	}
	point := func(threshold float32) Point {
		return Point{cmp.Or(threshold, present), figures(footage, threshold).FalseAlarms, figures(actions, threshold).Recall}
	}
	for _, v := range footage {
		t.Hours += v.Watched.Hours()
	}
	chosen, verdict := alarms.Choose(func(threshold float32) int { return figures(footage, threshold).FalseAlarms },
		present, t.PerDay*t.Hours/hoursPerDay)
	t.Verdict, t.Before, t.After = verdict, point(alarms.AsSet), point(chosen)
	t.HoursNeeded = alarms.MostExpected(t.After.FalseAlarms) / t.PerDay * hoursPerDay
}

// Print writes a row for each threshold.
func (c *Calibration) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "camera\tlabel\thours\tthreshold\tfalse alarms\trecall\tverdict")
	for _, t := range c.Thresholds {
		verdict := map[alarms.Verdict]string{
			alarms.Met:        fmt.Sprintf("under %.3g a day, with %.0f%% confidence", t.PerDay, 100*alarms.Confidence),
			alarms.TooLittle:  fmt.Sprintf("too little footage to tell: %.3g a day needs %.1f hours", t.PerDay, t.HoursNeeded),
			alarms.OutOfReach: "no threshold is high enough: mask the cause, or train on this footage as normal",
		}[t.Verdict]
		fmt.Fprintf(table, "%s\t%s\t%.3g\t%v → %v\t%d → %d\t%s → %s\t%s\n", t.Camera, t.Label, t.Hours, t.Before.Threshold, t.After.Threshold,
			t.Before.FalseAlarms, t.After.FalseAlarms, percent(t.Before.Recall), percent(t.After.Recall), verdict)
	}
	return table.Flush()
}

// Apply returns a pipeline's text with the thresholds that have changed.
func (c *Calibration) Apply(pipeline string) (_ string, err error) {
	for _, t := range c.Thresholds {
		if t.After.Threshold != t.Before.Threshold && err == nil {
			pipeline, err = config.SetNumber(pipeline, t.After.Threshold, "cameras", t.Camera, t.Stage, "labels", t.Label, "threshold")
		}
	}
	return pipeline, err
}
