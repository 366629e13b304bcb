package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/stream"
)

var errUnassigned = errors.New(framemsg.Unassigned)

type natsSettings struct {
	Subject string `yaml:"subject" doc:"Where frames arrive, with wildcards for many cameras. A message's last token names its camera."`
}

func init() {
	graph.Register(graph.Source[natsSettings]{
		Type:     "nats",
		Doc:      "Takes JPEG, PNG or raw frames from NATS, for cameras that come and go.",
		Defaults: natsSettings{Subject: stream.FramesPrefix + "*"},
		Check: func(s natsSettings) error {
			if !server.IsValidSubject(s.Subject) {
				return config.Invalid("subject", "%q is not a NATS subject", s.Subject)
			}
			return nil
		},
		Guests:  true,
		Subject: func(s natsSettings) string { return s.Subject },
		Live:    func(natsSettings) bool { return true },
		New:     subscribe,
	})
}

// subscriber sorts messages by camera. It leaves decoding to each camera's
// goroutine, so that one camera's large pictures hold up no other's.
type subscriber struct {
	feed *graph.Feed
	// decoding has a slot for each picture being decoded, which bounds the memory for that.
	decoding chan struct{}
	// waiting is the size in bytes of all the cameras' queues.
	waiting atomic.Int64
	seldom  rate.Sometimes
	running sync.WaitGroup

	mu     sync.Mutex
	guests map[string]*guest
}

func subscribe(settings natsSettings, feed *graph.Feed) (func(context.Context) error, error) {
	settings.Subject = cmp.Or(feed.Subject, settings.Subject)
	sub, err := feed.NATS.SubscribeSync(settings.Subject)
	if err != nil {
		return nil, fmt.Errorf("subscribing to %s: %w", settings.Subject, err)
	}
	return func(ctx context.Context) error { return newSubscriber(feed).receive(ctx, sub) }, nil
}

func newSubscriber(feed *graph.Feed) *subscriber {
	return &subscriber{
		feed: feed, guests: map[string]*guest{},
		decoding: make(chan struct{}, runtime.GOMAXPROCS(0)), seldom: rate.Sometimes{Interval: time.Minute},
	}
}

func (s *subscriber) receive(ctx context.Context, sub *nats.Subscription) error {
	defer s.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = sub.Unsubscribe() }() // it fails only once the connection is closed
	for lost := 0; ; {
		switch msg, err := sub.NextMsgWithContext(ctx); {
		case err == nil:
			s.sort(ctx, msg)
		case ctx.Err() != nil:
			return nil
		case !sub.IsValid():
			return fmt.Errorf("receiving from %s: %w", sub.Subject, err)
		}
		if dropped, _ := sub.Dropped(); dropped > lost {
			s.feed.Drop(graph.DropOverload, dropped-lost)
			lost = dropped
		}
	}
}

// sort hands a message to its camera. Only a well-formed frame starts a lane.
func (s *subscriber) sort(ctx context.Context, msg *nats.Msg) {
	arrived := time.Now()
	name, err := stream.Unescape(msg.Subject[strings.LastIndex(msg.Subject, ".")+1:])
	var frame framemsg.Message
	if err == nil {
		frame, err = framemsg.Parse(msg)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.guests[name]
	switch {
	case err != nil && g != nil:
		s.refuse(msg, g.lane.Load().Drop, graph.DropGarbage, err)
		return
	case err != nil:
		s.refuse(msg, s.feed.Drop, graph.DropGarbage, err)
		return
	case g == nil && frame.End:
		answer(msg, nil)
		return
	case g == nil:
		lane, err := s.feed.OpenGuest(name)
		if err != nil {
			s.refuse(msg, s.feed.Drop, graph.DropRefused, err)
			return
		}
		g = &guest{subscriber: s, name: name, queue: make(chan delivery, guestQueue)}
		g.lane.Store(lane)
		s.guests[name] = g
		s.running.Go(func() { g.run(ctx) })
	}
	g.enqueue(delivery{Message: frame, msg: msg, arrived: arrived})
}

// refuse counts a frame that is skipped, and says why to its sender and now and then to the log.
func (s *subscriber) refuse(msg *nats.Msg, count func(graph.DropCause, int), cause graph.DropCause, err error) {
	count(cause, 1)
	if s.feed.Subject != "" && errors.Is(err, graph.ErrLaneClosed) {
		// The camera is on its way to another worker, which will take the frame if it is sent again.
		answer(msg, errUnassigned)
		return
	}
	s.seldom.Do(func() { s.feed.Log.Warn("skipping frames", "subject", msg.Subject, "error", err) })
	answer(msg, err)
}

// answer tells a sender that asked what became of its frame. An empty answer means that it was taken.
func answer(msg *nats.Msg, err error) {
	if msg.Reply == "" {
		return
	}
	var text []byte
	if err != nil {
		text = []byte(err.Error())
	}
	_ = msg.Respond(text) // the sender's own time-out covers a lost answer
}
