package main

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
)

const (
	// attempts is the most numbers of cameras that a search tries.
	attempts = 5
	// longestAttempt keeps the search quick, since its result is then confirmed.
	longestAttempt = 12 * time.Second
	// firstAttempt is few enough cameras for any machine, and enough to measure their cost.
	firstAttempt = 4
	// maxCameras is the default of limits.cameras.
	maxCameras = 1024
	// maxCameraMB is the target for a camera's share of streamrec's own memory.
	maxCameraMB = 15
)

var errNoneHeld = errors.New("this machine does not hold even one such camera")

func newCapacityCommand() *cobra.Command {
	t := &trial{size: "320x240", encoding: testcam.Encoding{Rate: 15, Length: 20 * time.Second}}
	var want int
	cmd := t.command("capacity", "Find the most cameras that are held with no frame dropped", func(ctx context.Context) error {
		return t.capacity(ctx, want)
	})
	cmd.Flags().StringVar(&t.encoding.Path, "video", "", "the `file` whose first 20 s each camera plays (default: a synthetic crowd)")
	cmd.Flags().IntVar(&t.cameras, "cameras", 0, "try only this `number` of cameras")
	cmd.Flags().IntVar(&want, "want", 1, "the `number` of cameras that is the target")
	return cmd
}

func (t *trial) capacity(ctx context.Context, want int) (err error) {
	var busy footage
	if t.encoding.Path == "" {
		busy, err = t.film(ctx, synthetic.Crowd(1, t.encoding.Length), t.encoding)
	} else {
		busy.Clip, err = testcam.Encode(ctx, t.encoding)
	}
	if err != nil {
		return err
	}
	t.say("Capacity: %d cores, shared with the test cameras, of %s.", runtime.NumCPU(), t.describe())
	var best attempt
	if t.cameras > 0 {
		want = t.cameras
		best, err = t.attempt(ctx, t.cameras, []footage{busy}, t.duration)
	} else {
		best, err = t.search(ctx, []footage{busy}, min(t.duration/attempts, longestAttempt))
		if err == nil {
			t.say("Confirming, for %v each.", t.duration)
			best, err = confirm(best.cameras, func(cameras int) (attempt, error) { return t.attempt(ctx, cameras, []footage{busy}, t.duration) })
		}
	}
	if err != nil {
		return err
	}
	t.target(best.held && best.cameras >= want, "at least %d held with no frame dropped: %d cameras, %s", want, best.cameras, best.outcome())
	t.cost(best.before, best.after)
	t.figure("memory: %.0f MB in streamrec and %.0f MB in its decoders", best.after.own.megabytes, best.after.decoders.megabytes)
	if best.cameras == 1 {
		return nil
	}
	// A run with one camera shows what is needed only once: code, the model and NATS.
	one, err := t.attempt(ctx, 1, []footage{busy}, 3*time.Second)
	if err != nil {
		return err
	}
	further := float64(best.cameras - 1)
	own, decoder := (best.after.own.megabytes-one.after.own.megabytes)/further, (best.after.decoders.megabytes-one.after.decoders.megabytes)/further
	t.target(own < maxCameraMB, "each further camera, under %d MB in streamrec: %.1f MB, and %.1f MB with its decoder", maxCameraMB, own, own+decoder)
	return nil
}

// attempt is how a number of cameras fared.
type attempt struct {
	cameras       int
	held          bool
	before, after sample
}

func (a attempt) outcome() string {
	if a.held {
		return "held"
	}
	return "not held"
}

// search returns the greatest attempt that held. It aims for nearly all of the
// cores by what the last one cost, and halves the range once one has failed.
func (t *trial) search(ctx context.Context, shown []footage, each time.Duration) (best attempt, err error) {
	cameras, failed := firstAttempt, maxCameras+1
	for range attempts {
		a, err := t.attempt(ctx, cameras, shown, each)
		if err != nil {
			return best, err
		}
		if a.held {
			best = a
			own, decoders, senders := a.after.cores(a.before)
			cameras = max(cameras+1, int(float64(cameras)*0.97*float64(runtime.NumCPU())/max(own+decoders+senders, 0.01)))
		} else {
			failed = cameras
		}
		if cameras >= failed {
			cameras = (best.cameras + failed) / 2
		}
		if cameras == best.cameras {
			break
		}
	}
	if !best.held {
		return best, errNoneHeld
	}
	return best, nil
}

// confirm returns the first attempt that holds, with a twentieth fewer cameras after each that does not.
func confirm(cameras int, try func(cameras int) (attempt, error)) (attempt, error) {
	for ; cameras > 0; cameras -= max(1, cameras/20) {
		if a, err := try(cameras); err != nil || a.held {
			return a, err
		}
	}
	return attempt{}, errNoneHeld
}

func (t *trial) attempt(ctx context.Context, cameras int, shown []footage, length time.Duration) (attempt, error) {
	a := attempt{cameras: cameras}
	s, err := t.openSite(ctx, cameras, shown)
	if err != nil {
		return a, err
	}
	defer s.close()
	// Starting the decoders is a load of its own, which is given time to pass.
	var last metrics
	if err := s.await(25*time.Second, func(m metrics) bool {
		settled := m.dropped == last.dropped && s.unscored(m, time.Now().Add(-time.Second)) == 0
		last = m
		return settled
	}); err != nil {
		return a, err
	}
	if a.before, a.after, err = s.measure(length); err != nil {
		return a, err
	}
	dropped := a.after.dropped - a.before.dropped
	a.held = dropped == 0 && a.after.reconnects == a.before.reconnects && s.unscored(a.after.metrics, a.after.at.Add(-2*time.Second)) == 0
	own, decoders, senders := a.after.cores(a.before)
	t.figure("%4d cameras: %s; %.0f frames analysed and %.0f dropped; cores: %.2f streamrec, %.2f decoders, %.2f test cameras",
		cameras, a.outcome(), a.after.analysed-a.before.analysed, dropped, own, decoders, senders)
	return a, nil
}
