package stages

import (
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/stream"
)

type flipSettings struct {
	Method string `yaml:"method" doc:"With flow, each trajectory is turned so that its flow runs to the right." enum:"flow,none" is:"feature"`
}

func init() {
	graph.Register(graph.Stage[flipSettings, stream.Tracks, stream.Tracks]{
		Type:     "flip",
		Doc:      "Gives an action and its mirror image the same descriptors.",
		Defaults: flipSettings{Method: "flow"},
		New: func(s flipSettings, _ *graph.Env) (graph.Processor[stream.Tracks, stream.Tracks], error) {
			return graph.Func[stream.Tracks, stream.Tracks](s.process), nil
		},
	})
}

func (s flipSettings) process(in *stream.Tracks, emit func(*stream.Tracks)) error {
	if s.Method == "none" {
		emit(in)
		return nil
	}
	out := stream.NewTracks()
	defer out.Release()
	out.Span, out.Paths = in.Span, append(out.Paths, in.Paths...)
	flip.ByFlow(&out.Batch, &in.Batch)
	emit(out)
	return nil
}
