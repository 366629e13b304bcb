package graph_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// One simulated core runs the decoders and the stages, first at three
// times what it can hold, and then with a quarter of the cameras.
func TestOverloadIsSharedInWholeStretches(t *testing.T) {
	for _, c := range []struct {
		cameras  int
		decoding float64
	}{{4, 0}, {8, 0.6}, {24, 0}, {24, 0.9}, {100, 0.6}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { overload(t, c.cameras, c.decoding) })
		})
	}
}

func overload(t *testing.T, cameras int, decoding float64) {
	const length, usable = 75 * time.Second, 3 * time.Second
	cost := 3 * frameTime / time.Duration(cameras)
	decode := time.Duration(decoding * float64(cost))
	processor = make(chan struct{}, 1)

	r, began := newRig(t), time.Now()
	var longestDelay, scored time.Duration
	last, stretch, turns := map[string]time.Duration{}, map[string]time.Duration{}, map[string]int{}
	r.work = func(f *stream.Frame, _ *graph.Env) error {
		compute(cost - decode)
		r.mu.Lock()
		defer r.mu.Unlock()
		if f.Break == stream.Shed {
			stretch[f.Camera] = 0
		} else if f.Offset > 0 && f.Offset != last[f.Camera]+frameTime {
			t.Errorf("%s skips to %v with no break", f.Camera, f.Offset)
		}
		last[f.Camera], longestDelay = f.Offset, max(longestDelay, time.Since(f.Time))
		switch stretch[f.Camera] += frameTime; {
		case stretch[f.Camera] == usable:
			turns[f.Camera]++
			scored += usable
		case stretch[f.Camera] > usable:
			scored += frameTime
		}
		return nil
	}
	pipeline := func(n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "  c%d: {type: camera, decode: %v}\n", i, decode)
		}
		return "sources:\n" + text.String()
	}
	running, stop := r.start(pipeline(cameras))
	time.Sleep(length)

	r.mu.Lock()
	used := float64(scored) / float64(time.Since(began)) * 3 / float64(cameras)
	t.Logf("longest delay %v; %.0f%% of the core went into usable stretches", longestDelay, 100*used)
	expect(t, "delay under 2s", longestDelay < 2*time.Second, true)
	expect(t, "most of the core is put to use", used > 0.5, true)
	for i := range cameras {
		if camera := fmt.Sprint("c", i); turns[camera] < 2 {
			t.Errorf("%s had %d turns", camera, turns[camera])
		}
	}
	r.mu.Unlock()
	for i := range cameras {
		if story := r.story("keep", fmt.Sprint("c", i)); !strings.HasPrefix(story, "start end:interrupted start") {
			t.Errorf("events should end as a rest begins: %s", story)
		}
		expect(t, "states", strings.TrimPrefix(r.states(fmt.Sprint("c", i)), "offline "), "online degraded")
	}

	expect(t, "reload", running.Reload(r.parse(pipeline(cameras/4))), nil)
	time.Sleep(length)
	expect(t, "states once there is room", strings.TrimPrefix(r.states("c0"), "offline "), "online degraded online")
	expect(t, "error", stop(), nil)
}

func TestABurstAfterANetworkStallIsNoOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, stop := r.start("sources: {manual: , b: {type: camera}}")
		lane, _ := (<-r.feeds).Open("a")
		for i, began := 0, time.Now(); i < 300; i++ {
			due := began.Add(time.Duration(i) * frameTime)
			if time.Sleep(time.Until(due)); i%50 == 49 {
				time.Sleep(time.Second)
			}
			expect(t, "push", push(lane, i, due), nil)
		}
		expect(t, "error", stop(), nil)
		expect(t, "states", r.states("a")+", "+r.states("b"), "online offline, online offline")
	})
}

func TestFramesLeftInADecoderAreNotAnalysedAfterARest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		var analysed []string
		r.work = func(f *stream.Frame, _ *graph.Env) error {
			analysed = append(analysed, fmt.Sprint(int(f.Offset/frameTime), f.Break))
			time.Sleep(2 * time.Second)
			return nil
		}
		_, stop := r.start("sources: {manual: }")
		lane, _ := (<-r.feeds).Open("a")
		began := time.Now()
		for i := range 2 {
			expect(t, "push", push(lane, i, began), nil)
		}
		time.Sleep(2*time.Second + 3*frameTime)
		expect(t, "resting after a late frame", lane.Shedding(), true)
		time.Sleep(2 * time.Second)
		expect(t, "push", push(lane, 2, began), nil)
		expect(t, "push", push(lane, 3, time.Now()), nil)
		time.Sleep(3 * time.Second)
		expect(t, "error", stop(), nil)
		expect(t, "analysed", fmt.Sprint(analysed), "[0 3shed]")
	})
}
