// Command module is built as a module of its own, with a stage that streamrec does not have.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

type gaugeSettings struct {
	Unit string `yaml:"unit" doc:"What follows the height."`
}

type gauge struct {
	gaugeSettings
	measured bool
}

func (g *gauge) Process(f *stream.Frame, emit func(*stream.Event)) error {
	if !g.measured {
		g.measured = true
		emit(&stream.Event{Camera: f.Camera, Label: fmt.Sprint(f.Height, g.Unit)})
	}
	return nil
}

func (*gauge) End(stream.Reason, func(*stream.Event)) error { return nil }

func main() {
	graph.Register(graph.Stage[gaugeSettings, stream.Frame, stream.Event]{
		Type: "gauge",
		Doc:  "Reports the height of the first frame.",
		New: func(s gaugeSettings, _ *graph.Env) (graph.Processor[stream.Frame, stream.Event], error) {
			return &gauge{gaugeSettings: s}, nil
		},
	})
	p, err := streamrec.Parse(`
sources:
  hall: {type: synthetic, actions: [walk], live: false}
stages:
  prepare:
  gauge: {unit: px}
`, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	graph.Tap(p, func(e *stream.Event) error {
		_, err := fmt.Println(e.Camera, e.Label)
		return err
	})
	if err := p.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
