package graph

import (
	"context"
	"log/slog"
	"reflect"

	"github.com/streamrec/streamrec/internal/outbox"
	"github.com/streamrec/streamrec/stream"
)

// RemoteSink declares a destination for events, with settings S, that may be
// away. The graph keeps its events on disk, and tries each until it is taken.
type RemoteSink[S any] struct {
	// Type is the sink's name in pipelines, and Doc says what it does.
	Type, Doc string
	Defaults  S
	// Check, if set, validates what tags cannot. See config.Invalid.
	Check func(S) error
	// New does not connect: after a reload, the Sender before is in use until it has been closed.
	New func(S, *RemoteEnv) (Sender, error)
}

// Sender is an open RemoteSink. It is called from one goroutine at a time.
type Sender interface {
	// Send makes one attempt, which ends with ctx. Its error is logged, so it must hold no secret.
	Send(ctx context.Context, e *stream.Event) error
	Close()
}

// CameraWatcher is a Sender that also follows the live cameras.
type CameraWatcher interface {
	// Watch gets each status, and the labels of the camera's model. It may be called during Send, and must not block.
	Watch(status *stream.Status, labels []string)
}

// ErrDeclined in the error of a Send says that the receiver is there but did
// not take the message. Other events then go ahead of this one.
var ErrDeclined = outbox.ErrDeclined

// RemoteEnv is what a RemoteSink may use.
type RemoteEnv struct {
	// Log names the sink.
	Log *slog.Logger
	// Live is false in a run on files.
	Live bool
	// Identity differs between sinks that run at the same time, and outlasts a restart with the same data folder.
	Identity string
}

func (d RemoteSink[S]) declare() *declaration {
	c := describe(KindSink, d.Type, d.Doc, d.Defaults, d.Check)
	c.in = reflect.TypeFor[stream.Event]()
	c.newSink = func(s any, env *SinkEnv) (writer, error) {
		r := env.run
		sender, err := d.New(*s.(*S), &RemoteEnv{Log: env.Log, Live: r.current().Live(), Identity: r.identity(env.name)})
		if err != nil {
			return writer{}, err
		}
		return r.relayTo(sender, env), nil
	}
	return c
}
