package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/streamrec/streamrec/stream"
)

// taker stands at the end of a Queue. These tests run on a simulated clock.
type taker struct {
	*Queue
	t *testing.T

	mu             sync.Mutex
	answer         func(*stream.Event) error
	taken          []string
	attempts, lost int
}

func newTaker(t *testing.T, path string, answer func(*stream.Event) error) *taker {
	k := &taker{t: t, answer: answer}
	k.Queue = OpenQueue(path, func(_ context.Context, e *stream.Event) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.attempts++; k.answer != nil {
			if err := k.answer(e); err != nil {
				return err
			}
		}
		k.taken = append(k.taken, fmt.Sprint(e.ID, e.Seq, string(e.Reason), map[bool]string{true: "!"}[e.Late]))
		return nil
	}, func(error) { k.lost++ }, slog.New(slog.DiscardHandler))
	return k
}

// add takes messages such as "a0" for a start and "a1" for an end.
func (k *taker) add(messages ...string) {
	for _, m := range messages {
		e := &stream.Event{ID: m[:1], Type: stream.EventStart}
		if m[1] == '1' {
			e.Seq, e.Type = 1, stream.EventEnd
		}
		if err := k.Add(e); err != nil {
			k.t.Fatal(err)
		}
	}
}

// expect checks what has been taken after a while, with "!" for late, and then lets everything be taken.
func (k *taker) expect(after time.Duration, want string) (attempts int) {
	k.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	if got := strings.Join(k.taken, " "); got != want {
		k.t.Errorf("took %q, want %q", got, want)
	}
	k.answer = nil
	return k.attempts
}

func (k *taker) close() {
	if err := k.Close(k.t.Context(), time.Second); err != nil {
		k.t.Error(err)
	}
}

func unreachable(*stream.Event) error { return errors.New("unreachable") }

func TestAQueueOutlastsAnOutageAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "sink.db")
		k := newTaker(t, path, unreachable)
		k.add("a0", "b0", "a1")
		if attempts := k.expect(time.Hour, ""); attempts < 240 || attempts > 730 {
			t.Errorf("%d attempts in an hour", attempts)
		}
		k.expect(2*lastRetry, "a0! b0! a1!")
		k.close()

		k = newTaker(t, path, unreachable)
		k.add("c0", "c1")
		k.close()
		k = newTaker(t, path, nil)
		k.add("d1")
		k.expect(0, "b1crashed! c0! c1! d1")
		k.close()
	})
}

func TestADeclinedEventHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTaker(t, "", func(e *stream.Event) error {
			if e.ID == "a" && e.Seq == 0 {
				return ErrDeclined
			}
			return nil
		})
		k.add("a0", "a1")
		time.Sleep(time.Hour)
		k.add("b0", "b1")
		k.expect(0, "b0 b1")
		k.expect(2*lastRetry, "b0 b1 a0! a1!")
		k.close()
	})
}

func TestAQueueWaitsAsLongAsItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTaker(t, "", func(*stream.Event) error { return backoff.RetryAfter(120) })
		k.add("a0")
		k.expect(time.Second, "")
		k.add("a1")
		k.expect(time.Minute, "")
		k.expect(time.Minute, "a0! a1!")
		k.close()
	})
}

func TestAQueueReportsWhatItLoses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTaker(t, filepath.Join(t.TempDir(), "absent", "sink.db"), func(*stream.Event) error { return backoff.RetryAfter(3600) })
		k.add("a0")
		time.Sleep(MaxAge + 90*time.Minute)
		k.add("b0", "b1")
		if err := k.Close(t.Context(), time.Minute); err == nil || !strings.HasPrefix(err.Error(), "2 messages were not delivered") || k.lost != 1 {
			t.Errorf("%d were given up, and Close says %v", k.lost, err)
		}
	})
}
