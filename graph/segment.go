package graph

import (
	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"
)

// segment is a go-streams Flow that runs a straight line of stages on one
// goroutine. A stage calls the next directly, because waking another goroutine
// for each frame would cost about as much as some stages do.
type segment struct {
	in, out chan any
	steps   []*step
	// receive takes a value from in, with its reference.
	receive func(any)
	// readers is the number of segments that read out.
	readers int
}

var _ streams.Flow = (*segment)(nil)

func (s *segment) In() chan<- any  { return s.in }
func (s *segment) Out() <-chan any { return s.out }

func (s *segment) Via(next streams.Flow) streams.Flow {
	flow.DoStream(s, next)
	return next
}

func (s *segment) To(sink streams.Sink) {
	flow.DoStream(s, sink)
	sink.AwaitCompletion()
}

// forward sends a value on, with a reference for each reader.
func (s *segment) forward(v any) {
	for range s.readers {
		retain(v)
	}
	if s.readers > 0 {
		s.out <- v
	}
}

func (s *segment) run(c *chain) {
	defer close(s.out)
	for v := range s.in {
		s.receive(v)
	}
	c.pushing.Wait()
	for _, step := range s.steps {
		step.end(c.endReason())
	}
}

// tail returns the segment's last stage, or else first.
func (s *segment) tail(first *node) *node {
	if len(s.steps) == 0 {
		return first
	}
	return s.steps[len(s.steps)-1].node
}
