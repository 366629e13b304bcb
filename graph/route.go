package graph

import (
	"reflect"
	"slices"
)

// route is what a camera's frames pass through: its source, the stages that
// they reach, and those stages' settings.
type route struct {
	*plan
	source *node
	stages []*node
}

func (p *Pipeline) routeOf(source *node, camera string) (route, error) {
	plan, err := p.planOf(camera)
	return route{plan, source, p.downstream(source)}, err
}

// inputs returns the nodes on the route that a stage reads.
func (r route) inputs(stage *node) []*node {
	return slices.DeleteFunc(slices.Clone(stage.from), func(n *node) bool {
		return n != r.source && !slices.Contains(r.stages, n)
	})
}

// same says whether a chain on r can stay through a reload.
func (r route) same(other route) bool {
	return r.model.ID == other.model.ID && r.record == other.record && slices.EqualFunc(r.stages, other.stages, func(a, b *node) bool {
		return a.name == b.name && a.declaration == b.declaration &&
			slices.Equal(names(r.inputs(a)), names(other.inputs(b))) &&
			reflect.DeepEqual(r.settings[a], other.settings[b])
	})
}
