package streamrec_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

type tickSettings struct {
	Every time.Duration `yaml:"every" doc:"Media time between events." min:"1s"`
}

// ticker is one camera's state. The graph makes one for each camera.
type ticker struct {
	tickSettings
	next time.Duration
}

func (t *ticker) Process(f *stream.Frame, emit func(*stream.Event)) error {
	if f.Offset >= t.next {
		emit(&stream.Event{Camera: f.Camera, Label: "tick", Offset: t.next.Seconds()})
		t.next += t.Every
	}
	return nil
}

func (*ticker) End(stream.Reason, func(*stream.Event)) error { return nil }

// A program adds a stage of its own, and runs a pipeline that uses it.
func Example() {
	graph.Register(graph.Stage[tickSettings, stream.Frame, stream.Event]{
		Type:     "tick",
		Doc:      "Emits an event at regular times.",
		Defaults: tickSettings{Every: time.Minute},
		New: func(s tickSettings, _ *graph.Env) (graph.Processor[stream.Frame, stream.Event], error) {
			return &ticker{tickSettings: s}, nil
		},
	})

	p, err := streamrec.Parse(`
sources:
  hall: {type: synthetic, actions: [walk], live: false}
stages:
  prepare:
  tick: {every: 5s}
`, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	graph.Tap(p, func(e *stream.Event) error {
		_, err := fmt.Println(e.Camera, e.Label, e.Offset)
		return err
	})
	if err := p.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// hall tick 0
	// hall tick 5
	// hall tick 10
}
