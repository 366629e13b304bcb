package stages

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/convnet"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/stream"
)

type flipSettings struct {
	Method      flip.Method            `yaml:"method" doc:"How left and right are made alike; comparison.md explains each. With flow, a trajectory is turned so that its flow runs to the right." enum:"flow,trajectory,gradient,eig,learn,geig,avg,max,mi-sift,augment,none" is:"feature"`
	Methods     map[string]flip.Method `yaml:"methods" doc:"Another method for some descriptors, by name." enum:"flow,trajectory,gradient,eig,learn,geig,avg,max,mi-sift,augment,none" is:"feature"`
	Descriptors []string               `yaml:"descriptors" doc:"The descriptors to use, of hog, hof, mbhx, mbhy, lms and those of the nets. An empty list uses them all." is:"feature"`
	Reuse       config.Path            `yaml:"reuse" doc:"A model from which training copies the transforms of learn and geig, and then learns none."`
}

func init() {
	graph.Register(graph.Stage[flipSettings, stream.Tracks, stream.Tracks]{
		Type:     "flip",
		Doc:      "Picks the descriptors, and makes them the same for an action and its mirror image.",
		Defaults: flipSettings{Method: flip.ByFlow},
		Check:    flipSettings.check,
		New: func(s flipSettings, env *graph.Env) (graph.Processor[stream.Tracks, stream.Tracks], error) {
			f := &flipStage{choice: s.choice()}
			if env.Model != nil {
				f.choice.Forms = env.Model.Forms
			}
			return graph.Func[stream.Tracks, stream.Tracks](f.process), nil
		},
	})
}

func (s flipSettings) choice() flip.Choice {
	return flip.Choice{Descriptors: s.Descriptors, Method: s.Method, ByKind: s.Methods}
}

// check cannot see the nets. Training checks their descriptors' names.
func (s flipSettings) check() error {
	var mistakes []error
	known := describe.Kinds.Names()
	check := func(key, name string) {
		if !slices.Contains(known, name) && !convnet.IsKind(name) {
			mistakes = append(mistakes, config.Invalid(key, "there is no descriptor %q%s", name, config.Suggest(name, known)))
		}
	}
	for i, name := range s.Descriptors {
		check(fmt.Sprint("descriptors.", i), name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Methods)) {
		check("methods."+name, name)
	}
	return errors.Join(mistakes...)
}

type flipStage struct {
	choice  flip.Choice
	flipper *flip.Flipper // made once a batch has shown the layout
}

func (f *flipStage) process(in *stream.Tracks, emit func(*stream.Tracks)) (err error) {
	if len(in.Trajectories) == 0 {
		emit(in)
		return nil
	}
	if f.flipper == nil {
		if f.flipper, err = flip.NewFlipper(f.choice, in.Layout()); err != nil {
			return err
		}
	}
	out := stream.NewTracks()
	defer out.Release()
	out.Span = in.Span
	if err = f.flipper.Apply(&out.Batch, &in.Batch); err == nil {
		emit(out)
	}
	return err
}
