package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
)

const clipsPerLabel = 20

// footage is what a camera plays over and over. Its acts are known if it is synthetic.
type footage struct {
	*testcam.Clip
	acts []synthetic.Act
}

// train makes a model of the synthetic actions, unless one was given.
func (t *trial) train(ctx context.Context) error {
	if t.model != "" {
		return nil
	}
	t.say("Training on synthetic clips.")
	clips := filepath.Join(t.dir, "clips")
	if err := synthetic.WriteSet(ctx, clips, clipsPerLabel, 1); err != nil {
		return err
	}
	t.model = filepath.Join(t.dir, "synthetic.model")
	if out, err := exec.CommandContext(ctx, t.binary, "train", clips, "-o", t.model).CombinedOutput(); err != nil {
		return fmt.Errorf("training: %w: %s", err, out)
	}
	return nil
}

// stories returns scenes that the model has not seen, each with a fight, a fall and people who pass.
func (t *trial) stories(ctx context.Context) ([]footage, error) {
	actions := []synthetic.Action{synthetic.Fight, synthetic.Fall, synthetic.Pass}
	var all []footage
	for i := range actions {
		story, err := t.film(ctx, synthetic.Story(uint64(i+1), slices.Concat(actions[i:], actions[:i])...), t.encoding)
		if err != nil {
			return nil, err
		}
		all = append(all, story)
	}
	return all, nil
}

func (t *trial) film(ctx context.Context, scene synthetic.Scene, e testcam.Encoding) (footage, error) {
	e.Path = filepath.Join(t.dir, "scene.mp4")
	if err := scene.WriteVideo(ctx, e.Path); err != nil {
		return footage{}, err
	}
	clip, err := testcam.Encode(ctx, e)
	return footage{clip, scene.Acts}, err
}

// onset is the moment at which a camera began to show an action.
type onset struct {
	camera, label string
	at            time.Time
}

// onsets lists the fights and falls that began on the camera between two times.
func (c *camera) onsets(from, to time.Time) (all []onset) {
	for pass := c.Began(); pass.Before(to); pass = pass.Add(c.footage.Length()) {
		for _, act := range c.footage.acts {
			at := pass.Add(act.Onset)
			if slices.Contains(synthetic.Labels, string(act.Action)) && at.After(from) && at.Before(to) {
				all = append(all, onset{c.name, string(act.Action), at})
			}
		}
	}
	return all
}
