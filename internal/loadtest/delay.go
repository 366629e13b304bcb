package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/testcam"
)

func newDelayCommand() *cobra.Command {
	t := &trial{size: "320x240", encoding: testcam.Encoding{Rate: 15}}
	cmd := t.command("delay", "Time events from the camera to a subscriber", t.delay)
	cmd.Flags().IntVar(&t.cameras, "cameras", 8, "the `number` of cameras")
	return cmd
}

func (t *trial) delay(ctx context.Context) error {
	if err := t.train(ctx); err != nil {
		return err
	}
	stories, err := t.stories(ctx)
	if err != nil {
		return err
	}
	t.say("Delay: %d cameras of %s, for %v.", t.cameras, t.describe(), t.duration)
	s, err := t.openSite(ctx, t.cameras, stories)
	if err != nil {
		return err
	}
	defer s.close()
	before, after, err := s.measure(t.duration)
	if err != nil {
		return err
	}
	d := s.detections(before.at, after.at)
	t.target(len(d.delays) > 0 && quantile(d.delays, 0.99) < 100*time.Millisecond, "frame to event, p99 under 100 ms: %s", spread(d.delays))
	t.target(len(d.reactions) > 0 && quantile(d.reactions, 0.5) < 2*time.Second, "onset to start, median under 2 s: %s", spread(d.reactions))
	t.recall(d)
	t.figure("frames: %.0f analysed, %.0f dropped", after.analysed-before.analysed, after.dropped-before.dropped)
	t.cost(before, after)
	return nil
}
