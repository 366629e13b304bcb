package sinks

import (
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func init() {
	graph.Register(graph.Sink[struct{}, stream.Event]{
		Type:     "nats",
		Doc:      "Publishes events on streamrec.detections.CAMERA.LABEL, and keeps them on disk until JetStream has them. It is idle in a run on files that names no server.",
		UsesNATS: true,
		New: func(_ struct{}, env *graph.SinkEnv) (graph.Writer[stream.Event], error) {
			return natsSink(env.Publish), nil
		},
	})
}

type natsSink func(*stream.Event) error

func (publish natsSink) Write(e *stream.Event) error { return publish(e) }

// Close leaves the waiting events to the graph, since they outlast a reload.
func (natsSink) Close() error { return nil }
