package graph

import (
	"reflect"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/config"
)

// allSources, in a from, stands for every source.
const allSources = "sources"

// connect resolves each from. written holds the file's sources, whose names
// stand for all the inputs when those replace them.
func (p *Pipeline) connect(written []config.Entry, errs *config.Errors) {
	targets := map[string][]*node{allSources: p.sources}
	known := []string{allSources}
	define := func(name config.Name, nodes ...*node) {
		if _, taken := targets[name.Text]; taken {
			errs.Add(name.Position, "duplicate name %q: sources and stages need different names, and none can be %q", name.Text, allSources)
		}
		targets[name.Text], known = nodes, append(known, name.Text)
	}
	for _, stage := range p.stages {
		define(config.Name{Position: stage.written.At, Text: stage.name}, stage)
	}
	for i, e := range written {
		if len(p.options.Inputs) > 0 {
			define(e.Name, p.sources...)
		} else {
			define(e.Name, p.sources[i])
		}
	}

	for i, n := range slices.Concat(p.stages, p.sinks) {
		if len(n.named) == 0 {
			n.read(p.defaultFrom(i, n), n.written.At, errs)
		}
		for _, name := range n.named {
			from, ok := targets[name.Text]
			if !ok {
				errs.Add(name.Position, "%s: from names no source or stage %q%s", n.id, name.Text, config.Suggest(name.Text, known))
			}
			n.read(from, name.Position, errs)
		}
	}
	for _, source := range p.sources {
		if len(source.to) == 0 && len(*errs) == 0 {
			errs.Add(source.written.At, "%s: no stage reads it", source.id)
		}
	}
}

// defaultFrom is what n, at index i of the stages and then the sinks, reads unless it says.
func (p *Pipeline) defaultFrom(i int, n *node) []*node {
	if i >= len(p.stages) && n.declaration != nil {
		if last := p.lastToEmit(n.in); last != nil {
			return []*node{last}
		}
	}
	if i = min(i, len(p.stages)); i == 0 {
		return p.sources
	}
	return p.stages[i-1 : i]
}

func (p *Pipeline) lastToEmit(t reflect.Type) *node {
	for _, stage := range slices.Backward(p.stages) {
		if stage.declaration != nil && stage.out == t {
			return stage
		}
	}
	return nil
}

func (n *node) read(from []*node, at config.Position, errs *config.Errors) {
	for _, f := range from {
		if slices.Contains(n.from, f) {
			continue
		}
		if n.declaration != nil && f.declaration != nil && n.in != f.out {
			errs.Add(at, "%s: reads %s, but %s emits %s", n.id, typeName(n.in), f.id, typeName(f.out))
		}
		n.from, f.to = append(n.from, f), append(f.to, n)
	}
}

// sortStages puts each stage after those that it reads, and reports cycles.
func (p *Pipeline) sortStages(errs *config.Errors) {
	var sorted, path []*node
	var visit func(*node)
	visit = func(n *node) {
		if !slices.Contains(p.stages, n) || slices.Contains(sorted, n) {
			return
		}
		if i := slices.Index(path, n); i >= 0 {
			at := n.written.At
			if len(n.named) > 0 {
				at = n.named[0].Position
			}
			errs.Add(at, "%s: cycle: %s reads %s", n.id, strings.Join(names(path[i:]), " reads "), n.name)
			return
		}
		path = append(path, n)
		for _, from := range n.from {
			visit(from)
		}
		path, sorted = path[:len(path)-1], append(sorted, n)
	}
	for _, stage := range p.stages {
		visit(stage)
	}
	p.stages = sorted
}

// downstream returns the stages that the values of start reach, in order.
func (p *Pipeline) downstream(start *node) []*node {
	reached := []*node{start}
	for _, stage := range p.stages {
		if slices.ContainsFunc(stage.from, func(n *node) bool { return slices.Contains(reached, n) }) {
			reached = append(reached, stage)
		}
	}
	return reached[1:]
}
