package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/stream"
)

const overloadFactor = 3

func newOverloadCommand() *cobra.Command {
	// Large frames fill a machine with fewer processes.
	t := &trial{size: "960x720", encoding: testcam.Encoding{Rate: 15}}
	cmd := t.command("overload", "Run three times the cameras that the machine holds", t.overload)
	cmd.Flags().IntVar(&t.cameras, "holds", 0, "the `number` of cameras that the machine holds (default: search for it first)")
	return cmd
}

func (t *trial) overload(ctx context.Context) error {
	if err := t.train(ctx); err != nil {
		return err
	}
	stories, err := t.stories(ctx)
	if err != nil {
		return err
	}
	if t.cameras == 0 {
		t.say("Finding how many cameras of %s this machine holds.", t.describe())
		best, err := t.search(ctx, stories, t.duration/(2*attempts))
		if err != nil {
			return err
		}
		t.cameras = best.cameras
	}
	cameras := overloadFactor * t.cameras
	t.say("Overload: %d × %d cameras of %s, for %v.", overloadFactor, t.cameras, t.describe(), t.duration)
	s, err := t.openSite(ctx, cameras, stories)
	if err != nil {
		return err
	}
	defer s.close()
	before, after, err := s.measure(t.duration)
	if err != nil {
		return err
	}
	d := s.detections(before.at, after.at)
	t.target(len(d.delays) > 0 && quantile(d.delays, 1) < 2*time.Second, "frame to event, always under 2 s: %s", spread(d.delays))
	unscored := s.unscored(after.metrics, before.at)
	t.target(unscored == 0, "every camera is scored: %d of %d were", cameras-unscored, cameras)

	_, statuses := s.heard()
	degraded, unwatched := map[string]bool{}, map[string]time.Duration{}
	for _, status := range statuses {
		degraded[status.Camera] = status.State == stream.Degraded
		if status.LastScored != nil {
			unwatched[status.Camera] = max(unwatched[status.Camera], status.Time.Sub(*status.LastScored))
		}
	}
	var saying int
	var waits []time.Duration
	for name := range s.cameras {
		if waits = append(waits, unwatched[name]); degraded[name] {
			saying++
		}
	}
	t.target(saying == cameras, "every camera says that it is degraded: %d of %d do", saying, cameras)
	t.figure("each camera's longest wait for a turn, by its statuses: %s", spread(waits))
	t.recall(d)
	analysed, dropped := after.analysed-before.analysed, after.dropped-before.dropped
	t.figure("frames: %.0f%% analysed; %.0f reconnects", 100*analysed/(analysed+dropped), after.reconnects-before.reconnects)
	own, decoders, senders := after.cores(before)
	t.figure("cores: %.2f streamrec, %.2f decoders, %.2f test cameras", own, decoders, senders)
	return nil
}
