package sources

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

const (
	// A camera's waiting frames are all dropped once there are guestQueue of them,
	// the oldest has waited maxWait, or all cameras' take maxWaiting bytes. Dropping
	// the whole stretch leaves the frames that follow unbroken.
	guestQueue = 64
	maxWait    = time.Second
	maxWaiting = 256 << 20
)

var errOverload = errors.New("frames arrive faster than they can be analysed")

// guest is a camera that is known only from its messages.
type guest struct {
	*subscriber
	name  string
	lane  atomic.Pointer[graph.Lane]
	queue chan delivery
	count int // of deliveries, under subscriber.mu
}

type delivery struct {
	framemsg.Message
	msg     *nats.Msg
	arrived time.Time
	// number counts the camera's deliveries from 1, so a dropped one leaves a hole.
	number int
}

// enqueue never waits. The caller holds subscriber.mu.
func (g *guest) enqueue(d delivery) {
	if len(g.queue) == cap(g.queue) || g.waiting.Load() > maxWaiting {
		g.dropWaiting(graph.DropOverload, errOverload)
	}
	g.count++
	d.number = g.count
	if g.waiting.Add(int64(len(d.msg.Data))) > 2*maxWaiting && !d.End {
		g.shed(g.taken(d))
		return
	}
	g.queue <- d
}

func (g *guest) taken(d delivery) delivery {
	g.waiting.Add(-int64(len(d.msg.Data)))
	return d
}

func (g *guest) dropWaiting(cause graph.DropCause, err error) {
	for range len(g.queue) {
		select {
		case d := <-g.queue:
			g.refuse(g.taken(d).msg, g.lane.Load().Drop, cause, err)
		default:
		}
	}
}

func (g *guest) shed(d delivery) {
	g.refuse(d.msg, g.lane.Load().Drop, graph.DropOverload, errOverload)
}

// run serves one stream after another, until one ends with no message waiting.
func (g *guest) run(ctx context.Context) {
	for again := true; again; again = g.reopen(ctx) {
		g.serve(ctx, g.lane.Load())
	}
}

// reopen opens a lane for the messages that wait. If none does, or it cannot, the guest is gone.
func (g *guest) reopen(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := graph.ErrLaneClosed
	if len(g.queue) > 0 && ctx.Err() == nil {
		var lane *graph.Lane
		if lane, err = g.feed.OpenGuest(g.name); err == nil {
			g.lane.Store(lane)
			return true
		}
	}
	g.dropWaiting(graph.DropRefused, err)
	delete(g.guests, g.name)
	return false
}

// serve delivers frames until the stream ends or the lane is closed.
func (g *guest) serve(ctx context.Context, lane *graph.Lane) {
	order := frameOrder{limiter: video.NewLimiter(cmp.Or(lane.Want().Rate, video.MaxRate))}
	for {
		var d delivery
		select {
		case <-ctx.Done():
			return
		case <-lane.Context().Done():
			_ = lane.Close() // waits until the name is free; the graph has reported any failure
			return
		case d = <-g.queue:
			g.taken(d)
		}
		// A sender that waits for answers paces itself, so its frames are never shed.
		patient := d.msg.Reply != ""
		switch {
		case d.End:
			answer(d.msg, lane.Close())
			return
		case !patient && time.Since(d.arrived) > maxWait:
			g.shed(d)
			g.dropWaiting(graph.DropOverload, errOverload)
		case !patient && lane.Shedding():
			lane.Drop(graph.DropOverload, 1)
		default:
			if cause, err := g.deliver(ctx, lane, &order, d); err != nil {
				g.refuse(d.msg, lane.Drop, cause, err)
			} else {
				answer(d.msg, nil)
			}
		}
	}
}

func (g *guest) deliver(ctx context.Context, lane *graph.Lane, order *frameOrder, d delivery) (graph.DropCause, error) {
	offset, keep, err := order.place(d)
	if !keep {
		return graph.DropOutOfOrder, err
	}
	select {
	case g.decoding <- struct{}{}:
	case <-ctx.Done():
		return graph.DropRefused, graph.ErrLaneClosed
	}
	f, err := d.Decode(lane.Want().Height)
	<-g.decoding
	if err != nil {
		return graph.DropGarbage, err
	}
	defer f.Release()
	f.Offset, f.Time, f.Break, order.pending = offset, d.arrived, order.pending, stream.Continuous
	if d.msg.Reply != "" {
		return graph.DropRefused, lane.PushWait(f)
	}
	return graph.DropRefused, lane.Push(f)
}
