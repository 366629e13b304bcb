package graph

import (
	"reflect"

	"github.com/streamrec/streamrec/config"
)

// Description is what a component declares, for people to read.
type Description struct {
	Kind      Kind
	Type, Doc string
	// In and Out name the edge types. A source has no In, and a sink no Out.
	In, Out  string
	Settings []config.Setting
	// Defaults points to the struct that Settings describes.
	Defaults any
}

// Describe lists the registered sources, stages and sinks.
func Describe() []Description {
	var all []Description
	for _, kind := range []Kind{KindSource, KindStage, KindSink} {
		for _, typ := range types(kind) {
			d := registry[kind][typ]
			all = append(all, Description{kind, typ, d.doc, typeName(d.in), typeName(d.out), config.Describe(reflect.ValueOf(d.defaults())), d.defaults()})
		}
	}
	return all
}
