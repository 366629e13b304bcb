package sinks

import (
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func init() {
	graph.Register(graph.Sink[struct{}, stream.Event]{
		Type:     "nats",
		Doc:      "Publishes events on streamrec.detections.CAMERA.LABEL. It is idle in a run on files that names no server.",
		UsesNATS: true,
		New: func(_ struct{}, env *graph.SinkEnv) (graph.Writer[stream.Event], error) {
			return natsSink{env.NATS}, nil
		},
	})
}

type natsSink struct{ conn *nats.Conn }

// Write uses no headers, which nats.go refuses until it has once met the server.
func (s natsSink) Write(e *stream.Event) error {
	message, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := s.conn.Publish(e.Subject(), message); err != nil {
		return fmt.Errorf("publishing on %s: %w", e.Subject(), err)
	}
	return nil
}

// Close leaves the connection to the graph, which flushes it.
func (natsSink) Close() error { return nil }
