package graph

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/streamrec/streamrec/stream"
)

// branchQueue is how many values may wait where the stages fork or join.
const branchQueue = 8

// chain is one life of a lane's stages, from a first frame until they end.
type chain struct {
	route
	lane *Lane
	// queue carries a live lane's *arrival. Whoever closes it sets reason first.
	queue  chan any
	reason stream.Reason
	// first lends a frame to the stages. A lane that is not live calls it in Push, with the token from free.
	first   func(any)
	free    chan struct{}
	pushing sync.WaitGroup
	// picture is the stream.State that a stage last reported.
	picture  atomic.Pointer[stream.State]
	failure  atomic.Pointer[error]
	segments atomic.Pointer[[]*segment]
	done     chan struct{}
}

func (c *chain) fail(err error) { c.failure.CompareAndSwap(nil, &err) }

func (c *chain) err() error {
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *chain) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *chain) endReason() stream.Reason {
	if c.err() != nil {
		return stream.ReasonFailed
	}
	return c.reason
}

func (c *chain) report(state stream.State) {
	if old := c.picture.Load(); old == nil || *old != state {
		c.picture.Store(new(state))
	}
}

// run returns when the queue has been closed and every stage has ended.
func (c *chain) run() {
	defer close(c.done)
	head := &segment{in: c.queue, out: make(chan any)}
	c.first = c.fill(head, c.source)
	head.receive = func(v any) { c.lane.consume(c, v.(*arrival)) }
	segments := []*segment{head}

	// A segment's outlets, one for each reader, are filed under its last node.
	outlets := map[*node][]streams.Flow{}
	fork := func(s *segment, tail *node) {
		if outlets[tail] = []streams.Flow{s}; s.readers > 1 {
			outlets[tail] = flow.FanOut(s, s.readers)
		}
	}
	fork(head, head.tail(c.source))
	for _, stage := range c.stages {
		inputs := c.inputs(stage)
		if c.follower(inputs[0]) == stage {
			continue
		}
		s := &segment{in: make(chan any, branchQueue), out: make(chan any)}
		push := c.addStep(s, stage)
		s.receive = func(v any) { push(v); release(v) }
		var feeds []streams.Flow
		for _, from := range inputs {
			feeds, outlets[from] = append(feeds, outlets[from][0]), outlets[from][1:]
		}
		flow.Merge(feeds...).Via(s)
		fork(s, s.tail(stage))
		segments = append(segments, s)
	}
	c.segments.Store(&segments)

	var running sync.WaitGroup
	for _, s := range segments[1:] {
		running.Go(func() { s.run(c) })
	}
	c.free <- struct{}{}
	head.run(c)
	running.Wait()
	c.segments.Store(nil) // an offline lane keeps its last chain, but not the stages' memory
}

func readers(n *node) []*node {
	return slices.DeleteFunc(slices.Clone(n.to), func(m *node) bool { return m.kind != KindStage })
}

// follower returns the stage that shares n's segment: its only reader, if that reads nothing else.
func (c *chain) follower(n *node) *node {
	if next := readers(n); len(next) == 1 && len(c.inputs(next[0])) == 1 {
		return next[0]
	}
	return nil
}

// addStep appends a stage and its followers to s, and returns the stage's input.
func (c *chain) addStep(s *segment, stage *node) func(any) {
	seconds := c.lane.run.metrics.stageSeconds.WithLabelValues(stage.name)
	if c.lane.kept[stage.name] == nil {
		c.lane.kept[stage.name] = new(any)
	}
	st := &step{
		node:  stage,
		env:   Env{Camera: c.lane.camera, Model: c.model, Log: c.lane.log, Report: c.report, kept: c.lane.kept[stage.name]},
		fail:  c.fail,
		spent: func(d time.Duration) { seconds.Add(d.Seconds()) },
	}
	s.steps = append(s.steps, st)
	st.start(c.settings[stage], c.fill(s, stage))
	return st.push
}

// fill appends n's followers to s, and returns what takes the values that n emits.
func (c *chain) fill(s *segment, n *node) func(any) {
	next := s.forward
	if follower := c.follower(n); follower != nil {
		next = c.addStep(s, follower)
	} else {
		s.readers = len(readers(n))
	}
	lane, last := c.lane, n.emitsLast()
	return func(v any) {
		if e, ok := v.(*stream.Event); ok && lane.feed.hold != nil && e.Epoch == 0 {
			// No one else has seen it yet.
			e.Worker, e.Epoch, e.Late = lane.run.worker.Name(), lane.feed.hold.Epoch, lane.feed.hold.Lapsed()
		}
		if last {
			lane.observe(v)
		}
		lane.run.deliver(n.id, v, !lane.live)
		next(v)
	}
}

// addDepths adds the lengths of the queues to those of the stages that read them.
func (c *chain) addDepths(depths map[string]int) {
	if segments := c.segments.Load(); segments != nil {
		for _, s := range *segments {
			if len(s.steps) > 0 {
				depths[s.steps[0].name] += len(s.in)
			}
		}
	}
}
