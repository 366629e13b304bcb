package graph

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/config"
)

// node is a named source, stage or sink.
type node struct {
	// declaration is nil for an unknown type, which fails the check.
	*declaration
	name string
	// id tells a stage from an INPUT of the same name, and starts its messages.
	id      string
	written config.Settings
	// settings are a source's or a sink's. A stage's depend on the camera: see plan.
	settings any
	isLive   bool

	named    []config.Name
	from, to []*node
}

func names(nodes []*node) []string {
	list := make([]string, len(nodes))
	for i, n := range nodes {
		list[i] = n.name
	}
	return list
}

func find(nodes []*node, name string) *node {
	if i := slices.IndexFunc(nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// same says whether a running source or sink can stay through a reload.
func (n *node) same(other *node) bool {
	return other != nil && n.declaration == other.declaration && reflect.DeepEqual(n.settings, other.settings)
}

// emitsLast says whether no stage after n emits what n does.
func (n *node) emitsLast() bool {
	var later func(*node) bool
	later = func(m *node) bool { return m.out == n.out || slices.ContainsFunc(m.to, later) }
	return !slices.ContainsFunc(n.to, later)
}

// build makes the nodes and edges.
func (p *Pipeline) build(file, base *config.File, errs *config.Errors) {
	sources, stages, sinks := file.Sources, file.Stages, file.Sinks
	if sources == nil {
		sources = base.Sources
	}
	if stages == nil {
		stages = base.Stages
	}
	if len(p.options.Inputs) > 0 {
		p.sources = newNodes(KindSource, inputEntries(p.options.Inputs), errs)
	} else {
		p.sources = newNodes(KindSource, sources, errs)
	}
	p.stages = newNodes(KindStage, stages, errs)
	p.sinks = newNodes(KindSink, sinks, errs)
	if sinks == nil {
		// The file's own stages need not have the base's names, nor suit its sinks.
		for _, sink := range newNodes(KindSink, base.Sinks, errs) {
			if sink.named = nil; sink.declaration != nil && p.lastToEmit(sink.in) != nil {
				p.sinks = append(p.sinks, sink)
			}
		}
	}
	p.connect(sources, errs)
	p.sortStages(errs)
}

func newNodes(kind Kind, entries []config.Entry, errs *config.Errors) []*node {
	nodes := make([]*node, len(entries))
	for i, e := range entries {
		n := &node{declaration: registry[kind][e.Type.Text], name: e.Name.Text, named: e.From}
		n.id = fmt.Sprintf("%s %q", kind, n.name)
		n.written = config.Settings{Owner: n.id, At: e.Name.Position, Layers: []*config.Node{e.Settings}}
		nodes[i] = n

		switch {
		case e.Input != "":
			n.claim(e, errs)
		case e.Type.Text == "":
			errs.Add(e.Type.Position, "this %s is empty", kind)
		case n.declaration == nil && e.Type == e.Name:
			errs.Add(e.Type.Position, "%s: needs a type, since its name is not one%s", n.id, config.Suggest(n.name, types(kind)))
		case n.declaration == nil:
			errs.Add(e.Type.Position, "%s: unknown type %q%s", n.id, e.Type.Text, config.Suggest(e.Type.Text, types(kind)))
		default:
			n.settings = n.defaults()
		}
		if n.declaration != nil && kind != KindStage && n.written.Decode(n.settings, errs) {
			n.written.Report(n.check(n.settings), errs)
		}
		if kind == KindSource {
			n.checkSource(errs)
		}
	}
	return nodes
}

func (n *node) checkSource(errs *config.Errors) {
	n.isLive = n.declaration != nil && n.live(n.settings)
	if err := checkCamera(n.name); err != nil {
		errs.Add(n.written.At, "%v", err)
	}
	if len(n.named) > 0 {
		errs.Add(n.named[0].Position, "%s: a source has no from", n.id)
	}
}

// typeName is an edge's type as messages and the reference call it.
func typeName(t reflect.Type) string {
	if t == nil {
		return ""
	}
	return strings.TrimPrefix(t.String(), "stream.")
}
