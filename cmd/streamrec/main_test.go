package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) {
	graph.Register(graph.Stage[struct{}, stream.Frame, stream.Scores]{
		Type: "brightness",
		New: func(struct{}, *graph.Env) (graph.Processor[stream.Frame, stream.Scores], error) {
			return brightness{}, nil
		},
	})
	// The race detector otherwise sleeps for a second at each exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"streamrec": main})
}

// TestScripts runs the commands in testdata/*.txtar.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

// brightness stands in for recognition, so that the tests of the commands hold
// for any model: a white frame is a fight beside a calm group, and a black one is still.
type brightness struct{}

func (brightness) Process(f *stream.Frame, emit func(*stream.Scores)) error {
	s := &stream.Scores{Stamp: f.Stamp, Start: f.Offset, Model: "m", Labels: []string{"fight", stream.Background}}
	if f.Pix[0] > 128 {
		left, right := stream.Box{0, 0, 0.25, 1}, stream.Box{0.75, 0, 0.25, 1}
		s.Groups = []stream.GroupScores{
			{ID: 1, Scores: []float32{0.01, 0.99}, Boxes: []stream.Box{left, left}},
			{ID: 2, Scores: []float32{0.9, 0.1}, Boxes: []stream.Box{right, right}},
		}
	}
	emit(s)
	return nil
}

func (brightness) End(stream.Reason, func(*stream.Scores)) error { return nil }
