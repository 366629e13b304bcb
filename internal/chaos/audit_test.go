package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/stream"
)

func TestTheAuditFindsEachBrokenPromise(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for want, spoil := range map[string]func(*ledger){
		"<nil>":        func(*ledger) {},
		"nothing":      func(l *ledger) { clear(l.recorded) },
		"twice":        func(l *ledger) { l.stored = append(l.stored, l.stored[0]) },
		"out of order": func(l *ledger) { slices.Reverse(l.stored) },
		"lost":         func(l *ledger) { l.stored = l.stored[2:] },
		"no end":       func(l *ledger) { l.stored = l.stored[:3] },
		"two epochs":   func(l *ledger) { l.stored[1].End = new(at(4)) },
	} {
		l := ledger{recorded: map[string]time.Time{"a.0": at(2), "a.1": at(9)}, stored: []stream.Event{
			{ID: "a", Epoch: 1, Start: at(1)}, {ID: "a", Seq: 1, Type: stream.EventEnd, Epoch: 1, Start: at(1), End: new(at(2))},
			{ID: "b", Epoch: 2, Start: at(3)}, {ID: "b", Seq: 1, Type: stream.EventEnd, Epoch: 2, Start: at(3), End: new(at(5))},
		}}
		if spoil(&l); !strings.Contains(fmt.Sprint(l.check()), want) {
			t.Errorf("got %v, want %s", l.check(), want)
		}
	}
}
