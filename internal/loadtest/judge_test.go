package main

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/stream"
)

func at(seconds int) time.Time { return time.Unix(int64(1000+seconds), 0) }

func heard(seconds int, kind stream.EventType, id, camera, label string) received {
	return received{stream.Event{ID: id, Type: kind, Camera: camera, Label: label}, at(seconds)}
}

func TestQuantilesNeverFlatter(t *testing.T) {
	for q, want := range map[float64]int{0: 1, 0.5: 2, 0.51: 3, 0.99: 9, 1: 9} {
		if got := quantile([]int{9, 1, 3, 2}, q); got != want {
			t.Errorf("quantile %g is %d, want %d", q, got, want)
		}
	}
}

func TestOnlyATimelyStartOfTheRightKindFindsAnAction(t *testing.T) {
	events := []received{
		heard(-5, stream.EventStart, "1", "door", "fight"),
		heard(1, stream.EventUpdate, "1", "door", "fight"),
		heard(1, stream.EventStart, "2", "yard", "fight"),
		heard(1, stream.EventStart, "3", "door", "fall"),
		heard(2, stream.EventStart, "4", "door", "fight"),
		heard(60, stream.EventStart, "5", "door", "fight"),
	}
	got := reactions([]onset{{"door", "fight", at(0)}, {"door", "fight", at(30)}}, events)
	if !slices.Equal(got, []time.Duration{2 * time.Second}) {
		t.Errorf("got %v", got)
	}
}

func TestASilentEventWithoutAnEndIsCounted(t *testing.T) {
	open, all := unended([]received{
		heard(0, stream.EventStart, "ended", "", ""), heard(1, stream.EventEnd, "ended", "", ""),
		heard(0, stream.EventStart, "lost", "", ""),
		heard(0, stream.EventStart, "going", "", ""), heard(20, stream.EventUpdate, "going", "", ""),
	}, at(10))
	if open != 1 || all != 3 {
		t.Errorf("%d of %d are open", open, all)
	}
}

func TestALeakIsToldFromWarmingUpAndFromASpike(t *testing.T) {
	for leaks, counts := range map[bool][]float64{
		false: {20, 100, 101, 99, 100, 100, 102, 100, 180, 101},
		true:  {100, 100, 102, 104, 106, 108, 110, 112, 114, 116},
	} {
		var samples []sample
		for _, count := range counts {
			samples = append(samples, sample{metrics: metrics{goroutines: count}})
		}
		r := report{out: io.Discard}
		if r.flat(samples, "goroutines", 0.05, func(s sample) float64 { return s.goroutines }); (r.verdict() != nil) != leaks {
			t.Errorf("%v gave %v", counts, r.verdict())
		}
	}
}

func TestACapacityIsLoweredUntilItHolds(t *testing.T) {
	for holds, want := range map[int][]int{42: {42}, 38: {42, 40, 38}, 37: {42, 40, 38, 37}} {
		var tried []int
		best, err := confirm(42, func(cameras int) (attempt, error) {
			tried = append(tried, cameras)
			return attempt{cameras: cameras, held: cameras <= holds}, nil
		})
		if err != nil || best.cameras != holds || !slices.Equal(tried, want) {
			t.Errorf("a machine that holds %d was given %v, and found to hold %d; error %v", holds, tried, best.cameras, err)
		}
	}
	if _, err := confirm(3, func(int) (attempt, error) { return attempt{}, nil }); !errors.Is(err, errNoneHeld) {
		t.Errorf("a machine that holds none gave %v", err)
	}
}
