package graph

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// pooled is a value that embeds stream.Lease.
type pooled interface {
	Retain()
	Release()
}

func retain(v any) {
	if p, ok := v.(pooled); ok {
		p.Retain()
	}
}

func release(v any) {
	if p, ok := v.(pooled); ok {
		p.Release()
	}
}

// step is one stage at work for one camera. It contains the stage's errors and
// panics, so they do not unwind the stage whose emit called it.
type step struct {
	*node
	env  Env
	fail func(error)
	// spent, if set, is told the stage's own time, less that of the stages that it calls.
	spent func(time.Duration)

	processor processor
	broken    bool
	emitting  time.Duration
}

// start makes the stage's processor, which emits to next.
func (s *step) start(settings any, next func(any)) {
	s.env.Log = s.env.Log.With("stage", s.name)
	emit := func(v any) {
		began := time.Now()
		next(v)
		s.emitting += time.Since(began)
	}
	s.try(func() error {
		p, err := s.newStage(settings, &s.env, emit)
		if err == nil {
			s.processor = p
		}
		return err
	})
}

func (s *step) push(v any) {
	if s.broken {
		return
	}
	began := time.Now()
	s.emitting = 0
	s.try(func() error { return s.processor.process(v) })
	if s.spent != nil {
		s.spent(time.Since(began) - s.emitting)
	}
}

func (s *step) end(reason stream.Reason) {
	if s.processor.end != nil {
		s.try(func() error { return s.processor.end(reason) })
	}
}

func (s *step) try(call func() error) {
	if err := contain(s.env.Log, call); err != nil {
		s.broken = true
		s.fail(fmt.Errorf("camera %q: %s: %w", s.env.Camera, s.id, err))
	}
}

// contain turns a component's panic into an error.
func contain(log *slog.Logger, call func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			log.Error("panic", "value", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return call()
}
