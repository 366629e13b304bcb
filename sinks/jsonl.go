package sinks

import (
	"encoding/json"
	"os"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

type jsonlSettings struct {
	Path config.Path `yaml:"path" doc:"The file. It is created if need be, and added to." is:"required"`
}

func init() {
	graph.Register(graph.Sink[jsonlSettings, stream.Event]{
		Type: "jsonl",
		Doc:  "Appends events to a file, one JSON object to a line.",
		New: func(s jsonlSettings, _ *graph.SinkEnv) (graph.Writer[stream.Event], error) {
			file, err := os.OpenFile(string(s.Path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
			return jsonlSink{file}, err
		},
	})
}

type jsonlSink struct{ file *os.File }

// Write is unbuffered, so that a reader or a crash finds whole lines.
func (s jsonlSink) Write(e *stream.Event) error { return json.NewEncoder(s.file).Encode(e) }

func (s jsonlSink) Close() error { return s.file.Close() }
