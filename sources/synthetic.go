package sources

import (
	"context"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

type syntheticSettings struct {
	Actions []synthetic.Action `yaml:"actions" doc:"What the figures do, in turn, one action every 11 s." enum:"walk,pass,meet,fight,fall"`
	Seed    uint64             `yaml:"seed" doc:"Chooses the room and the figures."`
	Live    bool               `yaml:"live" doc:"Play for ever at a camera's pace, with a new room for each round. Otherwise play once, as fast as possible."`
}

func init() {
	graph.Register(graph.Source[syntheticSettings]{
		Type:     "synthetic",
		Doc:      "Draws synthetic figures that walk, fight and fall, to try a pipeline without a camera.",
		Defaults: syntheticSettings{Actions: []synthetic.Action{synthetic.Pass, synthetic.Fight, synthetic.Fall}, Seed: 1, Live: true},
		Check: func(s syntheticSettings) error {
			if len(s.Actions) == 0 {
				return config.Invalid("actions", "actions is empty")
			}
			return nil
		},
		Live: func(s syntheticSettings) bool { return s.Live },
		New: func(s syntheticSettings, feed *graph.Feed) (func(context.Context) error, error) {
			lane, err := feed.Open(feed.Name)
			return func(ctx context.Context) error { return s.play(ctx, lane) }, err
		},
	})
}

func (s syntheticSettings) play(ctx context.Context, lane *graph.Lane) error {
	var pacer video.Pacer
	began := time.Now()
	for round := 0; round == 0 || s.Live; round++ {
		scene := synthetic.Story(s.Seed+uint64(round), s.Actions...)
		width, height := scene.Size()
		for at, pix := range scene.Frames() {
			f := &stream.Frame{Width: width, Height: height, Pix: pix}
			f.Offset = time.Duration(round)*scene.Duration + at
			f.Time = began.Add(f.Offset)
			if round > 0 && at == 0 {
				f.Break = stream.Cut
			}
			var err error
			if s.Live {
				if f.Time, err = pacer.Wait(ctx, f.Offset); err != nil {
					return err
				}
			}
			if err = lane.Push(f); err != nil {
				return err
			}
		}
	}
	return nil
}
