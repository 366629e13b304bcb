package graph

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// Section runs some of a pipeline's stages for one camera, on the caller's
// goroutine. Training uses it to get what live video would give.
type Section[In any] struct {
	steps []*step
	push  func(any)
	want  Want
	err   error
}

// NewSection makes the stages from the first that reads *In to the first that
// emits *Out, and lends each *Out to each. Where the two are one type, it makes
// all the stages in a row that keep it, which may be none. It may be called from several goroutines.
func NewSection[In, Out any](p *Pipeline, camera string, each func(*Out) error) (*Section[In], error) {
	in, out := reflect.TypeFor[In](), reflect.TypeFor[Out]()
	var path []*node
	if first := slices.IndexFunc(p.stages, func(n *node) bool { return n.in == in }); first >= 0 {
		path = pathTo(p.stages[first], out)
	}
	for in == out && path != nil {
		last := path[len(path)-1]
		next := slices.IndexFunc(last.to, func(n *node) bool { return n.out == out })
		if next < 0 {
			break
		}
		path = append(path, last.to[next])
	}
	if path == nil && in != out {
		return nil, fmt.Errorf("the pipeline has no stages that lead from %s to %s", typeName(in), typeName(out))
	}
	plan, err := p.planOf(camera)
	if err != nil {
		return nil, err
	}

	s := &Section[In]{steps: make([]*step, len(path)), want: plan.want(path[:min(len(path), 1)])}
	fail := func(err error) { s.err = cmp.Or(s.err, err) }
	next := func(v any) {
		if s.err == nil {
			s.err = each(v.(*Out))
		}
	}
	env := Env{Camera: camera, Model: plan.model, Log: p.options.Log.With("camera", camera), Report: func(stream.State) {}}
	for i, stage := range slices.Backward(path) {
		s.steps[i] = &step{node: stage, env: env, fail: fail}
		s.steps[i].start(plan.settings[stage], next)
		next = s.steps[i].push
	}
	s.push = next
	if s.err != nil {
		return nil, s.Close()
	}
	return s, nil
}

// pathTo returns the first run of stages from n that ends by emitting out.
func pathTo(n *node, out reflect.Type) []*node {
	if n.out == out {
		return []*node{n}
	}
	for _, next := range n.to {
		if rest := pathTo(next, out); rest != nil {
			return append([]*node{n}, rest...)
		}
	}
	return nil
}

// Want is the most that the first stage can use.
func (s *Section[In]) Want() Want { return s.want }

// Push lends a value to the first stage, and returns when the last is done with it.
func (s *Section[In]) Push(v *In) error {
	if s.err == nil {
		s.push(v)
	}
	return s.err
}

// Close ends the stages in order, and returns the section's first error.
func (s *Section[In]) Close() error {
	for _, step := range s.steps {
		if s.err != nil {
			step.end(stream.ReasonFailed)
		} else {
			step.end(stream.ReasonStreamEnded)
		}
	}
	s.steps = nil
	return s.err
}
