package stages

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// A flapping camera shows the same picture for a second, and is then lost, once for each of its Visits.
type flappingSettings struct {
	Visits []time.Duration `yaml:"visits" doc:"The offsets at which it comes back."`
}

// alarmed raises a fight on every frame.
func alarmed(f *stream.Frame, emit func(*stream.Scores)) error {
	group := stream.GroupScores{Scores: []float32{0, 1, 0}, Boxes: slices.Repeat([]stream.Box{{0, 0, 1, 1}}, 3)}
	emit(&stream.Scores{Stamp: f.Stamp, Labels: eventsModel.Labels, Groups: []stream.GroupScores{group}})
	return nil
}

func init() {
	graph.Register(graph.Stage[struct{}, stream.Frame, stream.Scores]{
		Type: "alarmed",
		New: func(struct{}, *graph.Env) (graph.Processor[stream.Frame, stream.Scores], error) {
			return graph.Func[stream.Frame, stream.Scores](alarmed), nil
		},
	})
	graph.Register(graph.Source[flappingSettings]{
		Type: "flapping", Live: func(flappingSettings) bool { return true },
		New: func(s flappingSettings, feed *graph.Feed) (func(context.Context) error, error) {
			lane, err := feed.Open(feed.Name)
			return func(ctx context.Context) error {
				for i, visit := range s.Visits {
					if i > 0 {
						lane.Offline(errors.New("lost"))
					}
					for n := range 10 {
						f := ramp(64, 48, 200)
						f.Offset = visit + time.Duration(n)*time.Second/10
						if err := lane.PushWait(f); err != nil {
							return err
						}
					}
				}
				<-ctx.Done()
				return nil
			}, err
		},
	})
}

func TestCooldownsAndAFrozenPictureOutlastReconnects(t *testing.T) {
	const text = `{nats: {listen: "127.0.0.1:0"}, listen: "off", sources: {lobby: {type: flapping, visits: [0s, 10s, 20s, 100s]}},
stages: {prepare: {height: 48}, alarmed: , events: {cooldown: 1m}}}`
	p, err := graph.Parse("pipeline.yaml", text, graph.Options{Model: eventsModel, DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var (
		mu     sync.Mutex
		starts []int
		frozen bool
	)
	note := func(change func()) error {
		mu.Lock()
		defer mu.Unlock()
		if change(); frozen && slices.Contains(starts, 100) {
			stop()
		}
		return nil
	}
	graph.Tap(p, func(s *stream.Status) error { return note(func() { frozen = frozen || s.State == stream.Frozen }) })
	graph.Tap(p, func(e *stream.Event) error {
		if e.Type != stream.EventStart {
			return nil
		}
		return note(func() { starts = append(starts, int(e.Offset)) })
	})
	if err := p.Run(ctx); err != nil || !frozen || !slices.Equal(starts, []int{0, 100}) {
		t.Errorf("events started at %v s, frozen is %v, and the error %v", starts, frozen, err)
	}
}
