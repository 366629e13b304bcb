package graph

import (
	"log/slog"
	"reflect"

	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/stream"
)

// Model is a trained model, shared by all the lanes that use it.
type Model = model.Model

// Stage declares a step with settings S that turns *In into *Out.
type Stage[S, In, Out any] struct {
	// Type is the stage's name in pipelines, and Doc says what it does.
	Type, Doc string
	Defaults  S
	// Check, if set, validates what tags cannot. See config.Invalid.
	Check func(S) error
	// CheckModel, if set, validates the settings against each model that they meet.
	CheckModel func(S, *Model) error
	// Want, if set on a stage that reads a source, lets the source drop early
	// what the stage would drop.
	Want func(S) Want
	// New makes one camera's state. It must not change the maps and slices in S.
	New func(S, *Env) (Processor[In, Out], error)
}

// Processor is one camera's state in one stage. Its methods are called from one
// goroutine at a time, and emit is valid only during the call.
type Processor[In, Out any] interface {
	// Process takes the camera's next value. An error or panic ends this camera's lane alone.
	Process(in *In, emit func(*Out)) error
	// End is the last call, made after the stages before this one have ended,
	// even if Process failed. A camera that comes back, or rests under
	// overload, gets a new Processor.
	End(reason stream.Reason, emit func(*Out)) error
}

// Env is what a stage knows about its lane.
type Env struct {
	Camera string
	// Model is nil in a pipeline that was loaded with Options.NoModel.
	Model *Model
	// Log names the camera and the stage.
	Log *slog.Logger
	// Report sets the picture's state: stream.Frozen, stream.Covered, or
	// stream.Online once it is well again. It is cheap enough for every frame.
	Report func(stream.State)

	kept *any
}

// Kept returns the T that the stage's earlier Processors for this camera had, or
// else a zero one. It suits the little that should outlast a reconnect, a rest or
// a reload, such as a cool-down. A stage has one such value.
func Kept[T any](env *Env) *T {
	if env.kept == nil {
		env.kept = new(any)
	}
	if _, ok := (*env.kept).(*T); !ok {
		*env.kept = new(T)
	}
	return (*env.kept).(*T)
}

// Want is the most that a lane can use. A zero field means as much as there is.
// A source may deliver more, or less.
type Want struct {
	// Height is in pixels.
	Height int
	// Rate is in frames a second.
	Rate float64
}

func (d Stage[S, In, Out]) declare() *declaration {
	c := describe(KindStage, d.Type, d.Doc, d.Defaults, d.Check)
	c.in, c.out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	c.checkModel = func(s any, m *Model) error {
		if d.CheckModel == nil {
			return nil
		}
		return d.CheckModel(*s.(*S), m)
	}
	c.want = func(s any) Want {
		if d.Want == nil {
			return Want{}
		}
		return d.Want(*s.(*S))
	}
	c.newStage = func(s any, env *Env, next func(any)) (processor, error) {
		p, err := d.New(*s.(*S), env)
		emit := func(v *Out) { next(v) }
		return processor{
			process: func(v any) error { return p.Process(v.(*In), emit) },
			end:     func(r stream.Reason) error { return p.End(r, emit) },
		}, err
	}
	return c
}

// processor is a Processor that takes what go-streams' channels carry.
type processor struct {
	process func(any) error
	end     func(stream.Reason) error
}

// Func is a Processor that holds nothing back, and so has nothing to do at the end.
type Func[In, Out any] func(in *In, emit func(*Out)) error

// Process calls f.
func (f Func[In, Out]) Process(in *In, emit func(*Out)) error { return f(in, emit) }

// End does nothing.
func (Func[In, Out]) End(stream.Reason, func(*Out)) error { return nil }
