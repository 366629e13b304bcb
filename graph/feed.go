package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/stream"
)

// Errors that a source can match.
var (
	ErrTooManyCameras = errors.New("too many cameras")
	ErrLaneClosed     = errors.New("the lane is closed")
)

// Why a source is cancelled while the run goes on.
var (
	errReload = errors.New("the pipeline was reloaded")
	errMoved  = errors.New("the camera is no longer this worker's")
)

// DropCause is why frames were not analysed. It is a metric's label.
type DropCause string

// The kinds of DropCause.
const (
	DropGarbage    DropCause = "garbage"      // not a picture, or too large
	DropOutOfOrder DropCause = "out_of_order" // older than the frame before
	DropOverload   DropCause = "overload"     // shed, or lost as a slow consumer
	DropRefused    DropCause = "refused"      // its camera could not be opened
	DropFailed     DropCause = "failed"       // its lane waits to start again
)

// Feed is a running source's way into the graph. It is safe for concurrent use.
type Feed struct {
	// Name is the source's name, and so the camera's for a source that has one camera.
	Name string
	// Log names the source.
	Log *slog.Logger
	// NATS is the process's connection. It is not nil for a live source.
	NATS *nats.Conn
	// Subject is set in a cluster, for a source of guests. The source is to take only the frames on it.
	Subject string

	run    *Running
	source *node
	// hold is nil outside a cluster.
	hold   *cluster.Hold
	ctx    context.Context
	cancel context.CancelCauseFunc
	// failed makes a reload start the source again.
	failed atomic.Bool
	done   chan struct{}
}

// key names the feed among those of the run.
func (f *Feed) key() string {
	if f.hold != nil {
		return f.hold.Camera
	}
	return f.Name
}

// entitled says whether this process may analyse the feed's frames now.
func (f *Feed) entitled() bool { return f.hold == nil || f.hold.Valid() }

// Open starts a camera's lane. A live camera is offline until its first frame.
func (f *Feed) Open(camera string) (*Lane, error) { return f.open(camera, false) }

// OpenGuest is Open for a camera that is known only from its frames. It fails
// with ErrTooManyCameras at limits.cameras, and the graph closes the lane after
// limits.idle without a frame.
func (f *Feed) OpenGuest(camera string) (*Lane, error) { return f.open(camera, true) }

// Drop counts frames that belong to no lane, such as those of a camera over the limit.
func (f *Feed) Drop(cause DropCause, frames int) {
	f.run.metrics.sourceDropped.WithLabelValues(f.Name, string(cause)).Add(float64(frames))
}

func (f *Feed) open(camera string, guest bool) (*Lane, error) {
	if err := checkCamera(camera); err != nil {
		return nil, err
	}
	r := f.run
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.pipeline
	source := find(p.sources, f.Name)
	switch {
	case f.ctx.Err() != nil || source == nil:
		return nil, fmt.Errorf("camera %q: %w", camera, ErrLaneClosed)
	case guest && len(r.lanes) >= p.site.Limits.Cameras:
		return nil, fmt.Errorf("camera %q: %w: limits.cameras is %d", camera, ErrTooManyCameras, p.site.Limits.Cameras)
	case r.lanes[camera] != nil, camera != f.Name && find(p.sources, camera) != nil:
		return nil, fmt.Errorf("camera %q: another camera has that name", camera)
	}
	route, err := r.routeOf(p, source, camera)
	if err != nil {
		return nil, fmt.Errorf("camera %q: %s", camera, err.Error())
	}
	now := time.Now()
	l := &Lane{
		run: r, feed: f, camera: camera, live: f.source.isLive, guest: guest,
		log: r.log.With("camera", camera), want: route.want(source.to), route: route,
		meters: r.metrics.camera(camera), room: make(chan struct{}, patientQueue), kept: map[string]*any{},
		health: health{seen: now, offline: awaitingFrames, logged: stream.Status{State: stream.Offline, Cause: awaitingFrames},
			logs: rate.NewLimiter(rate.Every(time.Minute), 6)},
	}
	l.ctx, l.cancel = context.WithCancel(f.ctx)
	if a := r.attachment.Load(); a != nil && l.live {
		l.observer = (*a).Observe(camera)
	}
	r.lanes[camera] = l
	return l, nil
}

// prepare runs the source's New, and returns what delivers its frames and then closes its lanes.
func (f *Feed) prepare() (serve func() error) {
	var deliver func(context.Context) error
	err := contain(f.Log, func() (err error) {
		deliver, err = f.source.newSource(f.source.settings, f)
		return err
	})
	return func() error {
		if err != nil {
			err = fmt.Errorf("%s: %w", f.source.id, err)
		} else {
			err = contain(f.Log, func() error { return deliver(f.ctx) })
		}
		if f.ctx.Err() != nil {
			err = nil
		}
		lanes := f.run.openLanes(func(l *Lane) bool { return l.feed == f })
		reason := f.endReason()
		if err != nil {
			reason = stream.ReasonFailed
		}
		for _, l := range lanes {
			l.shut(reason)
		}
		for _, l := range lanes {
			if failure := l.Close(); !errors.Is(err, failure) {
				err = errors.Join(err, failure)
			}
		}
		return err
	}
}

// endReason is why a lane ends that is closed now.
func (f *Feed) endReason() stream.Reason {
	switch cause := context.Cause(f.ctx); {
	case cause == nil:
		return stream.ReasonStreamEnded
	case errors.Is(cause, errReload):
		return stream.ReasonReload
	case errors.Is(cause, errMoved):
		return stream.ReasonMoved
	}
	return stream.ReasonStopped
}
