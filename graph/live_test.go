package graph_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func play(t *testing.T, lane *graph.Lane, d time.Duration) {
	t.Helper()
	for i := range int(d / frameTime) {
		expect(t, "push", push(lane, i, time.Now()), nil)
		time.Sleep(frameTime)
	}
}

func TestCameraStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var covered atomic.Bool
		r.work = func(_ *stream.Frame, env *graph.Env) error {
			env.Report(map[bool]stream.State{true: stream.Covered, false: stream.Online}[covered.Load()])
			return nil
		}
		_, stop := r.start("sources: {manual: }")
		lane, _ := (<-r.feeds).Open("a")
		time.Sleep(time.Second)
		play(t, lane, time.Second)
		lane.Offline(errors.New("cable cut"))
		play(t, lane, time.Second)
		covered.Store(true)
		play(t, lane, time.Second)
		covered.Store(false)
		time.Sleep(10 * time.Second)
		play(t, lane, time.Minute)
		expect(t, "error", stop(), nil)

		expect(t, "states", r.states("a"), "offline online offline online covered offline online offline")
		expect(t, "events", r.story("keep", "a"), "start end:offline start end:offline start end:stopped")
		expect(t, "causes logged", r.logged("cable cut")+r.logged("no frame for 8s"), 2)
		for i, s := range r.statuses[1:] {
			if gap := s.Time.Sub(r.statuses[i].Time); gap > graph.Heartbeat {
				t.Errorf("no status for %v", gap)
			}
		}
	})
}

func TestAFlappingCameraDoesNotFloodTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.start("sources: {manual: }")
		lane, _ := (<-r.feeds).Open("a")
		for i := range 600 {
			play(t, lane, time.Second)
			lane.Offline(fmt.Errorf("attempt %d", i))
		}
		time.Sleep(2 * time.Minute)
		if lines := r.logged("\n"); lines > 20 || r.logged("attempt 599") != 1 {
			t.Errorf("%d lines, which should end with the last cause:\n%s", lines, &r.log)
		}
	})
}

func TestAFailedLiveLaneStartsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.work = func(f *stream.Frame, _ *graph.Env) error {
			if f.Camera == "a" && f.Offset == time.Second {
				panic("boom")
			}
			return nil
		}
		_, stop := r.start("sources: {a: {type: camera}, b: {type: camera}}")
		time.Sleep(5 * time.Second)
		expect(t, "error", stop(), nil)
		expect(t, "a", r.story("keep", "a"), "start end:failed start end:stopped")
		expect(t, "a's states", r.states("a"), "online failed online offline")
		expect(t, "b", r.story("keep", "b"), "start end:stopped")
	})
}

func TestGuestsAreLimitedAndIdleOnesFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.start("limits: {cameras: 3, idle: 30s}\nsources: {manual: , lobby: {type: camera}}")
		feed := <-r.feeds
		for _, name := range []string{"lobby", "", "\xff", strings.Repeat("x", graph.MaxCameraName+1)} {
			if _, err := feed.OpenGuest(name); err == nil {
				t.Errorf("a guest took the name %q", name)
			}
		}
		synctest.Wait()
		idle, _ := feed.OpenGuest("idle")
		busy, _ := feed.OpenGuest("busy")
		_, err := feed.OpenGuest("late")
		expect(t, "over the limit", errors.Is(err, graph.ErrTooManyCameras), true)

		play(t, idle, time.Second)
		play(t, busy, time.Minute)
		expect(t, "the idle lane", push(idle, 0, time.Now()), graph.ErrLaneClosed)
		expect(t, "its context has ended", idle.Context().Err() != nil, true)
		_, err = feed.OpenGuest("late")
		expect(t, "with room", err, nil)
	})
}

func TestAStuckSinkHoldsUpNeitherOthersNorTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, stuck := newRig(t), make(chan struct{})
		defer close(stuck)
		r.write = func(sink string) error {
			if sink == "stuck" {
				<-stuck
			}
			return nil
		}
		_, stop := r.start(`
sources: {a: {type: camera}}
stages: {mark: {updates: true}}
sinks: {stuck: {type: keep, as: stuck}, keep: }`)
		time.Sleep(5000*frameTime - frameTime/2)
		began := time.Now()
		expectError(t, stop(), "a sink did not stop in time")
		expect(t, "stopped in time", time.Since(began) < 1500*time.Millisecond, true)
		expect(t, "messages", strings.Count(r.story("keep", "a"), " ")+1, 5001)
		expect(t, "complaints", r.logged("sink is losing messages"), 2)
	})
}

func TestAStuckStageHoldsUpNeitherOthersNorTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, stuck := newRig(t), make(chan struct{})
		defer close(stuck)
		r.work = func(f *stream.Frame, _ *graph.Env) error {
			if f.Camera == "a" {
				<-stuck
			}
			return nil
		}
		_, stop := r.start("sources: {a: {type: camera}, b: {type: camera}}")
		time.Sleep(2 * time.Minute)
		began := time.Now()
		expectError(t, stop(), "a source or stage did not stop in time")
		expect(t, "stopped in time", time.Since(began) < 1500*time.Millisecond, true)
		expect(t, "a's states", r.states("a"), "online degraded offline")
		expect(t, "b's states", r.states("b"), "online offline")
		expect(t, "b", r.story("keep", "b"), "start end:stopped")
	})
}

func TestReloadTouchesOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		const kept = "same: &c {type: camera}, tuned: *c, scaled: *c, manual: "
		running, stop := r.start("sources: {" + kept + ", moved: *c, gone: *c}\nsinks: {keep: , old: {type: keep, as: old}}")
		guest, _ := (<-r.feeds).OpenGuest("guest")
		play(t, guest, time.Second)

		expectError(t, running.Reload(r.parse("sources: {a: {type: camera}}\nsinks: {keep: {as: ''}}")), `sink "keep": cannot open`)
		expectError(t, running.Reload(r.parse("sources: {a: {type: camera}}\nlisten: off")), "only with a restart")
		expect(t, "reload", running.Reload(r.parse("sources: {"+kept+`, moved: {type: camera, note: x}, added: *c}
sinks: {keep: , new: {type: keep, as: new}}
cameras: {tuned: {work: {note: x}}, scaled: {work: {height: 120}}, guest: {work: {height: 120}}}`)), nil)
		time.Sleep(time.Second)
		expect(t, "error", stop(), nil)

		const restarted = "start end:reload start end:stopped"
		for camera, want := range map[string]string{
			"same": "start end:stopped", "added": "start end:stopped", "gone": "start end:reload", "guest": "start end:reload",
			"tuned": restarted, "scaled": restarted, "moved": restarted,
		} {
			expect(t, camera, r.story("keep", camera), want)
		}
		expect(t, "the old sink", r.story("old", "gone"), "start end:reload")
		expect(t, "the new sink", r.story("new", "same"), "end:stopped")
		expect(t, "a camera with new stages stays connected", r.states("tuned"), "online offline")
	})
}

func TestAReloadLosesNoEventThatIsOnItsWayToAChangedSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, unblock := newRig(t), make(chan struct{})
		r.write = func(sink string) error {
			if sink == "slow" {
				<-unblock
			}
			return nil
		}
		// The clip fills the slow sink's queue, and waits there with an event that the other sink has yet to get.
		const frames = graph.SinkQueue + 2
		const site = "sources: {clip: {frames: %d}, manual: }\nstages: {mark: {updates: true}}\nsinks: {slow: {type: keep, as: slow}, keep: {as: %s}}"
		running, stop := r.start(fmt.Sprintf(site, frames, "old"))
		synctest.Wait()
		expect(t, "reload", running.Reload(r.parse(fmt.Sprintf(site, frames, "new"))), nil)
		synctest.Wait()
		close(unblock)
		synctest.Wait()
		expect(t, "stop", stop(), nil)
		expect(t, "messages", len(r.events["old"])+len(r.events["new"]), frames+1)
	})
}

func TestAFileThatWaitsForASinkDoesNotHoldUpAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, unblock := newRig(t), make(chan struct{})
		r.write = func(string) error { <-unblock; return nil }
		const site = "sources: {clip: {frames: %d}, manual: }\nstages: {%s: {type: mark, updates: true}}"
		running, stop := r.start(fmt.Sprintf(site, 2*graph.SinkQueue, "old"))
		synctest.Wait()
		expect(t, "reload", running.Reload(r.parse(fmt.Sprintf(site, 2*graph.SinkQueue, "new"))), nil)
		close(unblock)
		synctest.Wait()
		expect(t, "stop", stop(), nil)
	})
}
