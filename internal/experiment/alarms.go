package experiment

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/alarms"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/events"
	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

// watched is a whole video, with the actions that its set lists and the alarms that it raised.
type watched struct {
	dataset.Clip
	*alarms.Sweep
	rows    []dataset.Clip
	windows []*stream.Scores
}

func (w watched) match(threshold float32) alarms.Outcome {
	actions := make([]alarms.Action, len(w.rows))
	for i, row := range w.rows {
		actions[i] = alarms.Action{Label: row.Label, Start: row.Start, End: cmp.Or(row.End, w.Last)}
	}
	return alarms.Match(w.Alarms[threshold], actions)
}

// alerting is how one camera raises events.
type alerting struct {
	events.Options
	stage string
	model *graph.Model
}

func alertingOf(p *graph.Pipeline, name string) (a alerting, err error) {
	setup, err := p.Setup(cmp.Or(name, camera))
	if err == nil {
		a.model = setup.Model
		a.stage, a.Options, err = stages.Alerting(setup)
	}
	return a, err
}

// watch plays each of the set's videos once, from start to end, with its camera's settings.
// Given no thresholds, it keeps the windows for later.
func (e *Experiment) watch(ctx context.Context, phase string, p *graph.Pipeline, thresholds []float32) ([]watched, error) {
	var videos []watched
	index := map[[2]string]int{}
	for _, c := range e.Set.Clips {
		key := [2]string{c.Camera, c.File}
		if _, seen := index[key]; !seen {
			index[key] = len(videos)
			videos = append(videos, watched{Clip: dataset.Clip{Path: c.Path, File: c.File, Camera: c.Camera, Line: c.Line}})
		}
		if v := &videos[index[key]]; c.Label != stream.Background {
			v.rows = append(v.rows, c)
		}
	}
	var whole []dataset.Clip
	for _, v := range videos {
		whole = append(whole, v.Clip)
	}
	return videos, e.eachClip(ctx, phase, whole, func(i int, open opener) error {
		v := &videos[i]
		a, err := alertingOf(p, v.Camera)
		if err != nil {
			return err
		}
		v.Sweep = alarms.NewSweep(a.Options, thresholds)
		err = play(ctx, e.Set, v.Clip, open, e.Mirror, p, func(s *stream.Scores) error {
			if v.Observe(s); thresholds == nil {
				v.windows = append(v.windows, s)
			}
			return nil
		})
		if err != nil {
			return err
		}
		v.Finish()
		if i := slices.IndexFunc(v.rows, func(row dataset.Clip) bool { return row.Start > v.Last }); i >= 0 {
			return fmt.Errorf("%s: start %v is after the video's end at %.1fs", e.Set.Place(v.rows[i]), v.rows[i].Start, v.Last.Seconds())
		}
		return nil
	})
}

// respell gives the set's labels the spelling of a model's.
func (e *Experiment) respell(m *graph.Model) {
	unknown := slices.DeleteFunc(e.Set.Respell(m.Labels), func(label string) bool { return label == stream.Background })
	if len(unknown) > 0 {
		slog.Warn("the model lacks some of the data's labels, so it cannot find those actions", "labels", unknown)
	}
}
