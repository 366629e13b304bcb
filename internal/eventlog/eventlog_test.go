package eventlog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T) *bus.Bus {
	t.Helper()
	b, err := bus.Open(config.NATS{Listen: "127.0.0.1:0"}, t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	if _, err := Ensure(t.Context(), b.JetStream, config.NATS{}); err != nil {
		t.Fatal(err)
	}
	return b
}

func store(t *testing.T, b *bus.Bus, id, camera string, change ...func(*nats.Msg)) {
	t.Helper()
	m, err := Message(&stream.Event{ID: id, Camera: camera, Label: "fight"})
	for _, f := range change {
		f(m)
	}
	if err == nil {
		_, err = b.JetStream.PublishMsg(t.Context(), m)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplaySelectsEventsAndDropsDuplicates(t *testing.T) {
	b := open(t)
	store(t, b, "a", "*")
	store(t, b, "b", "a.b")
	store(t, b, "b", "a.b")
	between := time.Now()
	store(t, b, "c", "*")
	store(t, b, "foreign", "*", func(m *nats.Msg) { m.Data = []byte("not JSON") })
	for q, want := range map[Query]string{
		{}: "abc", {Camera: "*"}: "ac", {Label: "fall"}: "", {Since: between}: "c", {After: 1}: "bc", {After: 4}: "",
	} {
		var got string
		err := Replay(t.Context(), b.Conn, q, func(s *Stored) error { got += s.Event.ID; return nil })
		if err != nil || got != want {
			t.Errorf("%+v gave %q, %v; want %q", q, got, err, want)
		}
	}

	store(t, b, "d", "*", func(m *nats.Msg) { m.Header.Set(FormatHeader, "2") })
	if err := Replay(t.Context(), b.Conn, Query{}, func(*Stored) error { return nil }); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestFollowGoesOnWithNewEvents(t *testing.T) {
	b := open(t)
	store(t, b, "old", "lobby")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []string
	err := Follow(ctx, b.Conn, Query{}, func(s *Stored) error {
		if got = append(got, s.Event.ID); len(got) == 1 {
			store(t, b, "new", "lobby")
		} else {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(got, []string{"old", "new"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyGivenLimitsChangeTheStream(t *testing.T) {
	b := open(t)
	for _, step := range []struct{ given, want config.Retention }{
		{config.Retention{}, config.Retention{Age: DefaultAge, MiB: DefaultMiB}},
		{config.Retention{Age: time.Minute}, config.Retention{Age: time.Minute, MiB: DefaultMiB}},
		{config.Retention{MiB: 9000}, config.Retention{Age: time.Minute, MiB: 9000}},
		{config.Retention{}, config.Retention{Age: time.Minute, MiB: 9000}},
	} {
		s, err := Ensure(t.Context(), b.JetStream, config.NATS{Keep: step.given})
		if err != nil {
			t.Fatal(err)
		}
		if c := s.CachedInfo().Config; c.MaxAge != step.want.Age || c.MaxBytes != int64(step.want.MiB)<<20 {
			t.Errorf("%+v gave %v and %d bytes", step.given, c.MaxAge, c.MaxBytes)
		}
	}
}
