package cluster

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/testnats"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// forever is a lease that no test outlasts.
const forever = time.Hour

var (
	quiet   = slog.New(slog.DiscardHandler)
	cameras = []string{"*", "../x", "Front door", "a.b", "lobby", "入口"}
)

type testWorker struct {
	*Worker
	bus  *bus.Bus
	stop func()
}

func newWorker(t *testing.T, s *testnats.Server, settings config.Worker, offer Offer) *testWorker {
	t.Helper()
	b, err := bus.Open(config.NATS{URL: s.URL}, "", quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	w := &testWorker{Worker: NewWorker(b.JetStream, config.Site{Worker: settings}, quiet), bus: b}
	w.SetOffer(offer)
	return w
}

func (w *testWorker) run(t *testing.T) *testWorker {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	w.stop = func() { cancel(); running.Wait() }
	t.Cleanup(w.stop)
	return w
}

// awaitShares also fails the test if it ever sees two workers entitled to a camera.
func awaitShares(t *testing.T, shares map[*testWorker]int) {
	t.Helper()
	testnats.Await(t, "the shares", func() bool {
		settled, seen := true, map[string]*Hold{}
		for w, share := range shares {
			holds := w.Holds()
			maps.DeleteFunc(holds, func(_ string, h *Hold) bool { return !h.Valid() })
			for camera, h := range holds {
				if other := seen[camera]; other != nil && other.Valid() {
					t.Fatalf("two workers have %s, under epochs %d and %d", camera, other.Epoch, h.Epoch)
				}
				seen[camera] = h
			}
			settled = settled && len(holds) == share
		}
		return settled
	})
}

func TestCamerasSpreadByCapacityAndMoveAtAStop(t *testing.T) {
	t.Parallel()
	s, offer := testnats.Start(t), Offer{Cameras: cameras}
	small := newWorker(t, s, config.Worker{Name: "same", Capacity: 1, Lease: forever}, offer).run(t)
	awaitShares(t, map[*testWorker]int{small: 6})
	first := small.Holds()
	large := newWorker(t, s, config.Worker{Name: "same", Capacity: 2, Lease: forever}, offer).run(t)
	awaitShares(t, map[*testWorker]int{small: 2, large: 4})
	for camera, h := range large.Holds() {
		if was := first[camera]; h.Epoch <= was.Epoch || was.Valid() || was.Lapsed() {
			t.Errorf("%s went from %+v to %+v", camera, was, h)
		}
	}
	census, err := TakeCensus(t.Context(), small.js)
	if err != nil || len(census.Workers) != 2 || !slices.Equal(slices.Sorted(maps.Keys(census.Cameras)), cameras) {
		t.Errorf("the census is %+v, %v", census, err)
	}
	large.stop()
	awaitShares(t, map[*testWorker]int{small: 6, large: 0})
}

func TestAPausedWorkerStopsBeforeAnotherStarts(t *testing.T) {
	t.Parallel()
	s, offer := testnats.Start(t), Offer{Cameras: cameras}
	// The sleeper runs only when the test steps it.
	sleeper := newWorker(t, s, config.Worker{Capacity: 1, Lease: 3 * time.Second}, offer)
	testnats.Await(t, "all cameras", func() bool { return sleeper.step(t.Context()) == nil && len(sleeper.Holds()) == 6 })
	old, id := sleeper.Holds(), sleeper.id
	other := newWorker(t, s, config.Worker{Capacity: 1, Lease: forever}, offer).run(t)
	awaitShares(t, map[*testWorker]int{sleeper: 0, other: 6})

	if err := sleeper.renew(t.Context()); err == nil {
		t.Error("it renewed a lease that was given up")
	}
	awaitShares(t, map[*testWorker]int{sleeper.run(t): 3, other: 3})
	for camera, h := range sleeper.Holds() {
		if !old[camera].Lapsed() || h.Epoch <= old[camera].Epoch {
			t.Errorf("%s went from %+v to %+v", camera, old[camera], h)
		}
	}
	if sleeper.stop(); sleeper.id == id {
		t.Error("it came back under its old id")
	}
}

func TestAWorkerComesBackAfterNATSDoes(t *testing.T) {
	t.Parallel()
	s := testnats.Start(t)
	w := newWorker(t, s, config.Worker{Lease: 3 * time.Second}, Offer{Cameras: cameras}).run(t)
	awaitShares(t, map[*testWorker]int{w: 6})
	s.Stop()
	awaitShares(t, map[*testWorker]int{w: 0})
	if !errors.Is(w.Err(), errOutOfTouch) {
		t.Errorf("cut off, it reports %v", w.Err())
	}
	s.Resume()
	awaitShares(t, map[*testWorker]int{w: 6})

	old := w.Holds()["lobby"]
	if err := w.js.DeleteKeyValue(t.Context(), Bucket); err != nil {
		t.Fatal(err)
	}
	testnats.Await(t, "the old hold to end", func() bool { return !old.Valid() })
	awaitShares(t, map[*testWorker]int{w: 6})
}

func TestEveryCameraIsWatchedWhilePipelinesDiffer(t *testing.T) {
	t.Parallel()
	s, settings := testnats.Start(t), config.Worker{Capacity: 1, Lease: forever}
	old := newWorker(t, s, settings, Offer{Cameras: cameras[:4]}).run(t)
	awaitShares(t, map[*testWorker]int{old: 4})
	updated := newWorker(t, s, settings, Offer{Cameras: cameras[2:]}).run(t)
	awaitShares(t, map[*testWorker]int{old: 4, updated: 2})
	old.SetOffer(Offer{Cameras: cameras[2:]})
	awaitShares(t, map[*testWorker]int{old: 2, updated: 2})
	testnats.Await(t, "the removed cameras to go", func() bool {
		census, err := TakeCensus(t.Context(), old.js)
		return err == nil && len(census.Cameras) == 4
	})
}

func TestGuestsAreTakenUpToTheLimitAndForgotten(t *testing.T) {
	t.Parallel()
	w := newWorker(t, testnats.Start(t), config.Worker{Lease: forever}, Offer{Sources: []string{"frames"}, Limit: 2})
	discover := func(camera string) bool {
		w.Discover(camera, "frames", "in."+camera)
		return w.step(t.Context()) == nil && w.Holds()[camera] != nil
	}
	testnats.Await(t, "two guests", func() bool { return discover("a") && discover("b") })
	for range 4 {
		if discover("c") {
			t.Fatal("a third guest is taken")
		}
	}
	testnats.Await(t, "room for the third", func() bool { w.Forget("a"); return discover("c") })
	if holds := w.Holds(); holds["a"] != nil || holds["c"].Subject != "in.c" {
		t.Errorf("it holds %v", holds)
	}
}

func TestKeysThatHaveLongBeenDeletedAreRemoved(t *testing.T) {
	t.Parallel()
	w := newWorker(t, testnats.Start(t), config.Worker{Lease: forever}, Offer{})
	if err := errors.Join(w.open(t.Context()), w.view.swapWorker(t.Context(), "old", nil), w.view.swapWorker(t.Context(), "new", nil)); err != nil {
		t.Fatal(err)
	}
	old := w.view.workers["old"]
	old.stored = old.stored.Add(-2 * time.Hour)
	w.view.workers["old"] = old
	err1 := w.view.tidy(t.Context())
	fresh, err2 := readView(t.Context(), w.js)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	if left := slices.Collect(maps.Keys(fresh.workers)); !slices.Equal(left, []string{"new"}) {
		t.Errorf("%v are left", left)
	}
}

func TestAWorkerKnowsAtOnceWhetherItTakesAGuestsFrames(t *testing.T) {
	t.Parallel()
	w := newWorker(t, testnats.Start(t), config.Worker{Lease: forever}, Offer{Sources: []string{"frames"}, Limit: 1})
	taken := func() bool { return w.Discover("door", "frames", "in.door") }
	testnats.Await(t, "the claim", func() bool { return !taken() && w.step(t.Context()) == nil && w.Holds()["door"] != nil })
	hold := w.Holds()["door"]
	if hold.Listen(); !taken() {
		t.Error("it disowns frames that it listens to, until its next step")
	}
	hold.listening.Store(false)
	if err := w.step(t.Context()); err != nil || taken() {
		t.Errorf("it leaves frames to a source that does not listen yet; error %v", err)
	}
	hold.Listen()
	if w.release("door"); taken() {
		t.Error("it leaves frames to a source that has stopped")
	}
}

func TestACameraIsClaimedAfterAnotherWorkerRemovedItsOldKey(t *testing.T) {
	t.Parallel()
	w := newWorker(t, testnats.Start(t), config.Worker{Lease: forever}, Offer{Cameras: []string{"lobby"}})
	if err := errors.Join(w.open(t.Context()), w.view.swapCamera(t.Context(), "lobby", nil)); err != nil {
		t.Fatal(err)
	}
	old := w.view.cameras["lobby"]
	old.stored = old.stored.Add(-2 * time.Hour)
	w.view.cameras["lobby"] = old
	if err := w.view.writes.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitShares(t, map[*testWorker]int{w.run(t): 1})
}
