package graph

import (
	"fmt"
	"slices"

	"github.com/streamrec/streamrec/config"
)

// CameraSetup is what a pipeline has in store for one camera.
type CameraSetup struct {
	Model *Model
	// Stages holds the stages' names, and Settings a pointer to each one's effective settings.
	Stages   []string
	Settings []any
}

// Setup returns a camera's model and stage settings, after its overrides.
func (p *Pipeline) Setup(camera string) (CameraSetup, error) {
	plan, err := p.planOf(camera)
	setup := CameraSetup{Model: plan.model, Stages: names(p.stages)}
	for _, stage := range p.stages {
		setup.Settings = append(setup.Settings, plan.settings[stage])
	}
	return setup, err
}

// CheckCamera refuses a name that none of the pipeline's sources can deliver.
func (p *Pipeline) CheckCamera(camera string) error {
	if find(p.sources, camera) != nil || slices.ContainsFunc(p.sources, func(n *node) bool { return n.guests }) {
		return checkCamera(camera)
	}
	return fmt.Errorf("the pipeline has no camera %q%s", camera, config.Suggest(camera, names(p.sources)))
}
