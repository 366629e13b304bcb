package graph

import (
	"context"
	"reflect"

	"github.com/streamrec/streamrec/stream"
)

// Source declares an origin of frames, with settings S, for one camera or many.
type Source[S any] struct {
	// Type is the source's name in pipelines, and Doc says what it does.
	Type, Doc string
	Defaults  S
	// Check, if set, validates what tags cannot. See config.Invalid.
	Check func(S) error
	// Input, if set, says whether this source reads an INPUT of "streamrec run",
	// and if so puts it into the settings. No two sources claim the same input.
	Input func(input string, settings *S) bool
	// Live says whether frames come at their own pace; nil means that they do
	// not. A live lane sheds what it cannot keep up with; any other makes the
	// source wait.
	Live func(S) bool
	// Guests says that the source's cameras come and go, under names that the
	// pipeline does not list. See Feed.OpenGuest.
	Guests bool
	// Subject, for a source of Guests, is where their frames arrive on NATS; a
	// message's last token names its camera. A cluster needs it to find them, and
	// then runs the source once for each. See Feed.Subject.
	Subject func(S) string
	// Local says that the source is attached to one machine, so no cluster can share it.
	Local bool
	// New does the quick part of starting, such as subscribing, and returns the
	// function that delivers frames, which is then always called. For live
	// sources, New has returned by the time Pipeline.Start does.
	//
	// The function returns at the end of the stream, or within a second of ctx
	// being cancelled; a live one retries for ever. Its error names the input
	// and the cause. Lanes that it leaves open are closed for it.
	New func(S, *Feed) (func(ctx context.Context) error, error)
}

func (d Source[S]) declare() *declaration {
	c := describe(KindSource, d.Type, d.Doc, d.Defaults, d.Check)
	c.out, c.guests = reflect.TypeFor[stream.Frame](), d.Guests
	c.local = d.Local || d.Guests && d.Subject == nil
	c.subject = func(s any) string { return d.Subject(*s.(*S)) }
	c.input = func(input string, s any) bool { return d.Input != nil && d.Input(input, s.(*S)) }
	c.live = func(s any) bool { return d.Live != nil && d.Live(*s.(*S)) }
	c.newSource = func(s any, f *Feed) (func(context.Context) error, error) { return d.New(*s.(*S), f) }
	return c
}
