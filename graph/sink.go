package graph

import (
	"log/slog"
	"reflect"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/stream"
)

// Sink declares a destination, with settings S, for every camera's *In.
type Sink[S, In any] struct {
	// Type is the sink's name in pipelines, and Doc says what it does.
	Type, Doc string
	Defaults  S
	// Check, if set, validates what tags cannot. See config.Invalid.
	Check func(S) error
	// UsesNATS leaves the sink out of a run that has no NATS server: one on
	// files alone that names none.
	UsesNATS bool
	New      func(S, *SinkEnv) (Writer[In], error)
}

// Writer is an open sink. It has a queue and a goroutine to itself, so it may block.
type Writer[In any] interface {
	// Write delivers one value. After an error, the next value is still offered.
	Write(*In) error
	Close() error
}

// SinkEnv is what a sink may use.
type SinkEnv struct {
	// Log names the sink.
	Log *slog.Logger
	// NATS is the process's connection. It is not nil if the sink declares UsesNATS.
	NATS *nats.Conn
	// Publish keeps an event on disk until NATS has stored it. It is not nil if
	// the sink declares UsesNATS.
	Publish func(*stream.Event) error

	run  *Running
	name string
}

func (d Sink[S, In]) declare() *declaration {
	c := describe(KindSink, d.Type, d.Doc, d.Defaults, d.Check)
	c.in, c.usesNATS = reflect.TypeFor[In](), d.UsesNATS
	c.newSink = func(s any, env *SinkEnv) (writer, error) {
		w, err := d.New(*s.(*S), env)
		if err != nil {
			return writer{}, err
		}
		return writer{write: func(v any) error { return w.Write(v.(*In)) }, close: w.Close}, nil
	}
	return c
}

// writer is a Writer that takes what go-streams' channels carry.
type writer struct {
	write func(any) error
	close func() error
	// statuses asks for the cameras' too. waiting, if set, counts what write has taken and not yet delivered.
	statuses bool
	waiting  func() int
}
