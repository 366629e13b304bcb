package graph

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Kind is a component's place in a pipeline.
type Kind string

// The kinds of component.
const (
	KindSource Kind = "source"
	KindStage  Kind = "stage"
	KindSink   Kind = "sink"
)

// Component is a [Source], [Stage], [Sink] or [RemoteSink].
type Component interface {
	declare() *declaration
}

// declaration is a Component without its type parameters. Settings are held as
// a pointer to the component's struct.
type declaration struct {
	kind     Kind
	typ, doc string
	in, out  reflect.Type
	defaults func() any
	check    func(settings any) error

	guests, local bool
	subject       func(settings any) string
	input         func(input string, settings any) bool
	live          func(settings any) bool
	newSource     func(settings any, feed *Feed) (func(context.Context) error, error)

	checkModel func(settings any, m *Model) error
	want       func(settings any) Want
	newStage   func(settings any, env *Env, next func(any)) (processor, error)

	usesNATS bool
	newSink  func(settings any, env *SinkEnv) (writer, error)
}

var registry = map[Kind]map[string]*declaration{KindSource: {}, KindStage: {}, KindSink: {}}

// Register makes a component available to pipelines. Call it from init. It
// panics if the type's name is taken.
func Register(c Component) {
	d := c.declare()
	if registry[d.kind][d.typ] != nil {
		panic(fmt.Sprintf("graph: %s %q is registered twice", d.kind, d.typ))
	}
	registry[d.kind][d.typ] = d
}

func describe[S any](kind Kind, typ, doc string, defaults S, check func(S) error) *declaration {
	return &declaration{
		kind: kind, typ: typ, doc: doc,
		defaults: func() any { return new(defaults) },
		check: func(s any) error {
			if check == nil {
				return nil
			}
			return check(*s.(*S))
		},
	}
}

// types lists the registered components of one kind.
func types(kind Kind) []string { return slices.Sorted(maps.Keys(registry[kind])) }
