package graph

import "errors"

// Adjustments are an operator's changes on top of the pipeline file. They outlast reloads.
type Adjustments struct {
	// Models gives, by a model's id, one with the same feature settings that takes its place.
	Models map[string]*Model
	// Settings, if set, may change each of a camera's stage settings, which it
	// gets as pointers. It must not change the maps and slices that they hold.
	Settings func(camera string, settings any)
}

// Adjust replaces the run's Adjustments. The cameras that this changes start
// their stages afresh with their next frame, and stay connected.
func (r *Running) Adjust(a Adjustments) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.adjustments.Store(&a)
	p := r.current()
	var errs []error
	for _, l := range r.openLanes(func(l *Lane) bool { return l.ctx.Err() == nil }) {
		route, err := r.routeOf(p, find(p.sources, l.feed.Name), l.camera)
		if errs = append(errs, err); err == nil {
			l.reroute(route)
		}
	}
	return errors.Join(errs...)
}

// routeOf is the pipeline's route for a camera, adjusted.
func (r *Running) routeOf(p *Pipeline, source *node, camera string) (route, error) {
	route, err := p.routeOf(source, camera)
	a := r.adjustments.Load()
	if err != nil || a == nil {
		return route, err
	}
	if m := a.Models[route.model.ID]; m != nil {
		route.model = m
	}
	if a.Settings != nil {
		for _, settings := range route.settings {
			a.Settings(camera, settings)
		}
	}
	return route, nil
}
