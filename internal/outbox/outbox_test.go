package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is an outbox whose process the test can restart.
type rig struct {
	*Outbox
	t    *testing.T
	bus  *bus.Bus
	path string
	logs *os.File
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, url config.URL) *rig {
	t.Helper()
	t.Parallel()
	b, err := bus.Open(config.NATS{URL: url}, "", slog.New(slog.DiscardHandler), nats.ReconnectWait(20*time.Millisecond))
	must(t, err)
	r := &rig{t: t, bus: b, path: filepath.Join(t.TempDir(), "outbox.db")}
	r.logs, err = os.Create(r.path + ".log")
	must(t, err)
	t.Cleanup(func() {
		if r.Outbox != nil {
			_ = r.stop()
		}
		_, _ = b.Close(), r.logs.Close()
	})
	return r
}

func (r *rig) start() {
	r.Outbox = Open(r.path, r.bus, config.NATS{}, slog.New(slog.NewTextHandler(r.logs, nil)))
}

func (r *rig) stop() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	defer func() { r.Outbox = nil }()
	return r.Close(ctx)
}

func (r *rig) logged(text string) int {
	logs, err := os.ReadFile(r.logs.Name())
	must(r.t, err)
	return strings.Count(string(logs), text)
}

func event(id string, seq int, kind stream.EventType) *stream.Event {
	return &stream.Event{ID: id, Seq: seq, Type: kind, Camera: "lobby", Label: "fight", Start: time.Now()}
}

// action adds a whole event.
func (r *rig) action(id string) {
	must(r.t, r.Add(event(id, 0, stream.EventStart)))
	must(r.t, r.Add(event(id, 1, stream.EventEnd)))
}

func (r *rig) await(connected bool) {
	testnats.Await(r.t, "the connection to change", func() bool { return r.bus.IsConnected() == connected })
}

// stored returns the stream's events, once nothing waits.
func (r *rig) stored() (events []stream.Event) {
	testnats.Await(r.t, "an empty outbox", func() bool { return r.Waiting() == 0 })
	must(r.t, eventlog.Replay(r.t.Context(), r.bus.Conn, eventlog.Query{}, func(s *eventlog.Stored) error {
		events = append(events, s.Event)
		return nil
	}))
	return events
}

func (r *rig) expectStored(want string) []stream.Event {
	r.t.Helper()
	events := r.stored()
	var got []string
	for _, e := range events {
		got = append(got, e.MessageID())
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("stored %v, want %s", got, want)
	}
	return events
}

func TestEventsOutlastAnOutageAndARestart(t *testing.T) {
	s := testnats.Start(t)
	r := newRig(t, s.URL)
	r.start()
	r.action("before")
	r.expectStored("before.0 before.1")

	s.Stop()
	r.await(false)
	r.action("during")
	must(t, r.Add(event("open", 0, stream.EventStart)))
	must(t, r.Add(event("open", 1, stream.EventUpdate)))
	must(t, r.stop())
	r.start()
	r.action("after")
	if r.Err() == nil {
		t.Error("the outage is not reported")
	}
	s.Resume()
	events := r.expectStored("before.0 before.1 during.0 during.1 open.0 open.1 open.2 after.0 after.1")
	if slices.ContainsFunc(events[2:7], func(e stream.Event) bool { return !e.Late }) {
		t.Errorf("not all are marked late: %+v", events)
	}
	if end := events[6]; end.Type != stream.EventEnd || end.Reason != stream.ReasonCrashed || end.End.Before(end.Start) {
		t.Errorf("the open event ended with %+v", end)
	}

	must(t, r.stop())
	if r.start(); r.Waiting() != 0 {
		t.Errorf("%d delivered messages are back after a restart", r.Waiting())
	}
}

// leave writes the journal as an earlier run did, so long ago.
func (r *rig) leave(ago time.Duration, events ...*stream.Event) {
	j, _, err := openJournal(r.path)
	must(r.t, err)
	var messages []*message
	for _, e := range events {
		messages = append(messages, &message{event: e, time: time.Now().Add(-ago)})
	}
	must(r.t, j.write(messages, nil))
	must(r.t, j.db.Close())
}

func TestANewAlertOvertakesTheBacklog(t *testing.T) {
	r := newRig(t, testnats.Start(t).URL)
	r.leave(0, event("old", 0, stream.EventEnd))
	// A subscriber that takes the publishes in the stream's place, and never answers for the old event.
	stalled := make(chan struct{}, 100)
	_, err := r.bus.JetStream.CreateStream(t.Context(), jetstream.StreamConfig{Name: eventlog.Name})
	must(t, err)
	_, err = r.bus.Subscribe(stream.DetectionsPrefix+">", func(m *nats.Msg) {
		if strings.Contains(string(m.Data), `"old"`) {
			stalled <- struct{}{}
		} else {
			_ = m.Respond([]byte(`{"stream":"s","seq":1}`))
		}
	})
	must(t, err)
	r.start()
	<-stalled
	r.action("new")
	testnats.Await(t, "only the old event to wait", func() bool { return r.Waiting() == 1 })
}

func TestALostAcknowledgementLeavesOneCopyAfterAnyTime(t *testing.T) {
	for name, ago := range map[string]time.Duration{"inside the duplicate window": 0, "beyond it": time.Hour} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, testnats.Start(t).URL)
			start := event("a", 0, stream.EventStart)
			_, err := eventlog.Ensure(t.Context(), r.bus.JetStream, config.NATS{})
			must(t, err)
			m, _ := eventlog.Message(start)
			if ago > 0 {
				m.Header.Del(jetstream.MsgIDHeader) // the server has forgotten it
			}
			_, err = r.bus.JetStream.PublishMsg(t.Context(), m)
			must(t, err)
			r.leave(ago, start, event("a", 1, stream.EventEnd))
			r.start()
			r.expectStored("a.0 a.1")
		})
	}
}

func TestAServerWithoutJetStreamGetsPlainPublishes(t *testing.T) {
	for name, change := range map[string]func(*server.Options){
		"off": func(o *server.Options) { o.JetStream = false },
		"forbidden": func(o *server.Options) {
			deny := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"$JS.>"}}}
			o.Users, o.NoAuthUser = []*server.User{{Username: "u", Permissions: deny}}, "u"
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, testnats.Start(t, change).URL)
			heard, err := r.bus.SubscribeSync("streamrec.detections.lobby.fight")
			must(t, err)
			r.start()
			r.action("a")
			for seq := range 2 {
				m, err := heard.NextMsg(time.Minute)
				must(t, err)
				var e stream.Event
				if must(t, json.Unmarshal(m.Data, &e)); e.Seq != seq {
					t.Errorf("message %d is %s", seq, m.Data)
				}
			}
			testnats.Await(t, "an empty outbox", func() bool { return r.Waiting() == 0 })
			if n := r.logged("published plainly"); n != 1 || r.Err() != nil {
				t.Errorf("%d warnings, and %v", n, r.Err())
			}
		})
	}
}

func TestWhatAServerLosesAfterAcknowledgingIsSentAgain(t *testing.T) {
	s := testnats.Start(t)
	r := newRig(t, s.URL)
	r.start()
	r.action("a")
	r.expectStored("a.0 a.1")
	must(t, r.stop())
	events, err := r.bus.JetStream.Stream(t.Context(), eventlog.Name)
	must(t, err)
	must(t, events.DeleteMsg(t.Context(), 2))
	s.Stop()
	r.await(false)
	r.start()
	s.Resume()
	r.await(true)
	testnats.Await(t, "the lost end", func() bool { return len(r.stored()) == 2 })
	if stored := r.expectStored("a.0 a.1"); !stored[1].Late {
		t.Error("it is not marked late")
	}

	for before, want := range []int{2, 0} {
		must(t, r.journal.clearSent(time.Now().Add(time.Duration(before-1)*time.Hour)))
		if kept, _, err := r.journal.sent(); err != nil || len(kept) != want {
			t.Errorf("%d receipts are kept, want %d: %v", len(kept), want, err)
		}
	}
}

func TestADeletedStreamIsMadeAgain(t *testing.T) {
	r := newRig(t, testnats.Start(t).URL)
	r.start()
	r.action("a")
	r.expectStored("a.0 a.1")
	must(t, r.bus.JetStream.DeleteStream(t.Context(), eventlog.Name))
	r.action("b")
	if stored := r.stored(); len(stored) < 2 || stored[len(stored)-1].MessageID() != "b.1" {
		t.Errorf("stored %+v", stored)
	}
}

func TestAnOversizedMessageHoldsUpNoOther(t *testing.T) {
	r := newRig(t, testnats.Start(t, func(o *server.Options) { o.MaxPayload = 4096 }).URL)
	r.start()
	huge := event("a", 0, stream.EventStart)
	huge.Zones = []string{strings.Repeat("z", 4096)}
	must(t, r.Add(huge))
	must(t, r.Add(event("a", 1, stream.EventEnd)))
	if r.expectStored("a.1"); r.logged("is lost") != 1 {
		t.Error("the loss is not reported")
	}
}

func TestABadDiskStopsNoAlertAndIsReported(t *testing.T) {
	s := testnats.Start(t)
	r := newRig(t, s.URL)
	must(t, os.WriteFile(r.path, []byte(strings.Repeat("garbage!", 4096)), 0o600))
	r.start()
	r.action("a")
	if r.expectStored("a.0 a.1"); !strings.Contains(fmt.Sprint(r.Err()), r.path) || r.logged("in memory only") != 1 {
		t.Errorf("the damage is reported as %v", r.Err())
	}
	s.Stop()
	r.await(false)
	r.action("b")
	if err := r.stop(); !strings.Contains(fmt.Sprint(err), "2 messages, and they are lost") {
		t.Errorf("closing gave %v", err)
	}
}
