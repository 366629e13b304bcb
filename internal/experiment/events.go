package experiment

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/alarms"
)

// EventReport says how a pipeline's events compare with the actions in long videos.
type EventReport struct {
	Videos int     `json:"videos"`
	Hours  float64 `json:"hours"`
	// EventFigures are those of all labels together.
	EventFigures
	Labels map[string]*EventFigures `json:"labels"`
	// Mistakes lists the missed actions and the false alarms.
	Mistakes []Mistake `json:"mistakes"`
}

// EventFigures sum up the alarms of one label, or of all. What is undefined is nil.
type EventFigures struct {
	Actions            int      `json:"actions"`
	Found              int      `json:"found"`
	Recall             *float64 `json:"recall"`
	Repeats            int      `json:"repeats"`
	FalseAlarms        int      `json:"false_alarms"`
	FalseAlarmsPerHour float64  `json:"false_alarms_per_hour"`
	// The delays are in seconds, from an action's start to its alarm.
	MedianDelay  *float64 `json:"median_delay"`
	LongestDelay *float64 `json:"longest_delay"`

	delays []float64
}

// Mistake is a place in a video to look at.
type Mistake struct {
	// Kind is "missed" or "false_alarm".
	Kind   string  `json:"kind"`
	Path   string  `json:"path"`
	Label  string  `json:"label"`
	Offset float64 `json:"offset"`
}

// TestEvents plays the set's videos whole, as a camera of p, and takes the set's clips for all the actions in them.
func (e *Experiment) TestEvents(ctx context.Context, p *graph.Pipeline, cameraName string) (*EventReport, error) {
	a, err := alertingOf(p, cameraName)
	if err != nil {
		return nil, err
	}
	e.respell(a.model)
	for i := range e.Set.Clips {
		e.Set.Clips[i].Camera = cameraName
	}
	videos, err := e.watch(ctx, "watching videos", p, []float32{alarms.AsSet})
	if err != nil {
		return nil, err
	}
	return newEventReport(videos, alarms.AsSet), nil
}

func newEventReport(videos []watched, threshold float32) *EventReport {
	r := &EventReport{Videos: len(videos), Labels: map[string]*EventFigures{}, Mistakes: []Mistake{}}
	count := func(label string, change func(*EventFigures)) {
		if r.Labels[label] == nil {
			r.Labels[label] = new(EventFigures)
		}
		change(r.Labels[label])
		change(&r.EventFigures)
	}
	for _, v := range videos {
		r.Hours += v.Watched.Hours()
		outcome := v.match(threshold)
		for i, row := range v.rows {
			count(row.Label, func(f *EventFigures) { f.Actions++ })
			if delay := outcome.Delays[i]; delay != nil {
				count(row.Label, func(f *EventFigures) { f.delays = append(f.delays, seconds(*delay)) })
			} else {
				r.Mistakes = append(r.Mistakes, Mistake{"missed", v.Path, row.Label, seconds(row.Start)})
			}
		}
		for _, alarm := range outcome.Repeats {
			count(alarm.Label, func(f *EventFigures) { f.Repeats++ })
		}
		for _, alarm := range outcome.False {
			count(alarm.Label, func(f *EventFigures) { f.FalseAlarms++ })
			r.Mistakes = append(r.Mistakes, Mistake{"false_alarm", v.Path, alarm.Label, seconds(alarm.At)})
		}
	}
	r.finish(r.Hours)
	for _, f := range r.Labels {
		f.finish(r.Hours)
	}
	return r
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func (f *EventFigures) finish(hours float64) {
	if f.Found = len(f.delays); f.Found > 0 {
		slices.Sort(f.delays)
		f.MedianDelay, f.LongestDelay = new((f.delays[(f.Found-1)/2]+f.delays[f.Found/2])/2), &f.delays[f.Found-1]
	}
	if f.Actions > 0 {
		f.Recall = new(float64(f.Found) / float64(f.Actions))
	}
	if hours > 0 {
		f.FalseAlarmsPerHour = float64(f.FalseAlarms) / hours
	}
}

// Print writes the mistakes, and then the figures of each label and of all.
func (r *EventReport) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, m := range r.Mistakes {
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1fs\n", m.Kind, m.Label, m.Path, m.Offset)
	}
	fmt.Fprintf(table, "%.3g hours in %d videos\n\n", r.Hours, r.Videos)
	fmt.Fprintln(table, "label\tfound\trecall\tfalse alarms\tan hour\trepeats\tmedian delay\tlongest")
	row := func(label string, f *EventFigures) {
		fmt.Fprintf(table, "%s\t%d of %d\t%s\t%d\t%.2f\t%d\t%s\t%s\n", label, f.Found, f.Actions, percent(f.Recall),
			f.FalseAlarms, f.FalseAlarmsPerHour, f.Repeats, orDash("%.1fs", f.MedianDelay, 1), orDash("%.1fs", f.LongestDelay, 1))
	}
	for _, label := range slices.Sorted(maps.Keys(r.Labels)) {
		row(label, r.Labels[label])
	}
	row("(all)", &r.EventFigures)
	return table.Flush()
}

func percent(share *float64) string { return orDash("%.0f%%", share, 100) }

func orDash(format string, value *float64, scale float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value*scale)
}
