package main

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
)

const (
	// longestFault outlasts the 8 s after which a silent camera is connected afresh.
	longestFault = 12 * time.Second
	// recoverWithin is twice the longest wait between attempts to connect.
	recoverWithin = 30 * time.Second
)

// faults each last until the camera plays again.
var faults = []struct {
	name   string
	strike func(*testcam.Camera)
	resize bool
}{
	{"killed", (*testcam.Camera).Kill, false},
	{"stalled", (*testcam.Camera).Stall, false},
	{"resized", func(*testcam.Camera) {}, true},
	{"clock set back", func(c *testcam.Camera) { c.JumpClock(-time.Hour) }, false},
}

func newSoakCommand() *cobra.Command {
	t := &trial{size: "320x240", encoding: testcam.Encoding{Rate: 15}}
	cmd := t.command("soak", "Kill, stall and resize cameras, and look for leaks", t.soak)
	cmd.Flags().IntVar(&t.cameras, "cameras", 16, "the `number` of cameras")
	return cmd
}

// soak goes in rounds. In each, every camera has a fault and recovers, and then
// the site is sampled, so that the samples are of like states.
func (t *trial) soak(ctx context.Context) error {
	if err := t.train(ctx); err != nil {
		return err
	}
	var sizes []footage
	wider := t.encoding
	wider.Width = wider.Width * 5 / 4 &^ 15
	for _, e := range []testcam.Encoding{t.encoding, wider} {
		story, err := t.film(ctx, synthetic.Story(1, synthetic.Fight, synthetic.Fall), e)
		if err != nil {
			return err
		}
		sizes = append(sizes, story)
	}
	t.say("Soak: %d cameras of %s, for %v.", t.cameras, t.describe(), t.duration)
	s, err := t.openSite(ctx, t.cameras, sizes)
	if err != nil {
		return err
	}
	defer s.close()

	var (
		samples    []sample
		recoveries []time.Duration
		struck     = map[string]int{}
		rng        = rand.New(rand.NewPCG(1, 1))
	)
	for began := time.Now(); time.Since(began) < t.duration || len(samples) < 3; {
		restored := s.strike(rng, sizes, struck)
		took, err := s.recover(restored)
		if err != nil {
			return err
		}
		now, err := s.sample()
		if err != nil {
			return err
		}
		samples, recoveries = append(samples, now), append(recoveries, took...)
		t.figure("%7v: %d recovered; streamrec has %.1f MB, %d descriptors and %.0f goroutines; %d decoders have %.0f MB and %d descriptors",
			time.Since(began).Round(time.Second), len(took), now.own.megabytes, now.own.descriptors, now.goroutines,
			len(now.children), now.decoders.megabytes, now.decoders.descriptors)
	}
	last := samples[len(samples)-1]
	t.figure("faults: %v; %.0f reconnects", struck, last.reconnects)
	t.target(len(recoveries) == len(samples)*t.cameras, "scored again within %v of each of %d faults: %s", recoverWithin, len(samples)*t.cameras, spread(recoveries))
	t.flat(samples, "streamrec's memory, in MB", 0.15, func(s sample) float64 { return s.own.megabytes })
	t.flat(samples, "memory with decoders, in MB", 0.1, func(s sample) float64 { return s.own.megabytes + s.decoders.megabytes })
	t.flat(samples, "descriptors with decoders", 0.05, func(s sample) float64 { return float64(s.own.descriptors + s.decoders.descriptors) })
	t.flat(samples, "goroutines", 0.05, func(s sample) float64 { return s.goroutines })
	events, _ := s.heard()
	open, all := unended(events, time.Now().Add(-longestFault))
	t.target(open == 0 && all > 0, "every start has its end: %d of %d lack one", open, all)

	if err := s.cmd.Process.Kill(); err != nil {
		return err
	}
	<-s.exited
	if err := sleep(ctx, 2*time.Second); err != nil {
		return err
	}
	left := survivors(last.children)
	t.target(left == 0 && len(last.children) > 0, "no decoder outlives SIGKILL: %d of %d did", left, len(last.children))
	t.figure("log: %d lines", s.logged)
	return nil
}

// strike gives each camera a fault, and returns the times at which they will end.
func (s *site) strike(rng *rand.Rand, sizes []footage, struck map[string]int) map[string]time.Time {
	restored := map[string]time.Time{}
	for _, name := range slices.Sorted(maps.Keys(s.cameras)) {
		c, fault := s.cameras[name], faults[rng.IntN(len(faults))]
		wait, length := time.Duration(rng.Int64N(int64(stagger))), time.Duration(rng.Int64N(int64(longestFault)))
		if struck[fault.name]++; fault.resize {
			c.footage = sizes[(slices.IndexFunc(sizes, func(f footage) bool { return f.Clip == c.footage.Clip })+1)%len(sizes)]
		}
		restored[name] = time.Now().Add(wait + length)
		s.rolling.Go(func() {
			// Once the site has stopped, what follows is harmless.
			_ = sleep(s.ctx, wait)
			fault.strike(c.Camera)
			_ = sleep(s.ctx, length)
			s.play(c, c.footage.Clip)
		})
	}
	return restored
}

// recover waits until each camera has been scored since it was restored. It returns
// how long they took, to within a second or two, and leaves out those that did not recover.
func (s *site) recover(restored map[string]time.Time) (took []time.Duration, err error) {
	err = s.await(stagger+longestFault+recoverWithin, func(m metrics) bool {
		for name, at := range restored {
			// The margin passes over frames that were under way.
			if after := m.lastScored[name].Sub(at); after > time.Second {
				if delete(restored, name); after < recoverWithin {
					took = append(took, after)
				}
			}
		}
		return len(restored) == 0
	})
	s.rolling.Wait()
	return took, err
}

// flat compares the last third of the samples with the first, which leaves out the very first as warming up.
func (r *report) flat(samples []sample, what string, tolerance float64, of func(sample) float64) {
	var values []float64
	for _, s := range samples[1:] {
		values = append(values, of(s))
	}
	third := max(1, len(values)/3)
	early, late := quantile(values[:third], 0.5), quantile(values[len(values)-third:], 0.5)
	r.target(late <= early*(1+tolerance), "%s, growing by at most %.0f%%: %.0f early, %.0f late", what, 100*tolerance, early, late)
}
