package graph

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/config"
)

// override is one entry under "cameras".
type override struct {
	config.Camera
	// pattern is nil for a plain name.
	pattern *regexp.Regexp
}

func (o *override) matches(camera string) bool {
	return o.Pattern.Text == camera || o.pattern != nil && o.pattern.MatchString(camera)
}

func (p *Pipeline) setOverrides(cameras []config.Camera, errs *config.Errors) {
	// With guests or inputs, the file cannot know its cameras' names.
	closed := len(p.options.Inputs) == 0 &&
		!slices.ContainsFunc(p.sources, func(n *node) bool { return n.declaration == nil || n.guests })
	sources := names(p.sources)
	for _, c := range cameras {
		o := override{Camera: c}
		if strings.Contains(c.Pattern.Text, "*") {
			glob := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(c.Pattern.Text, "")), `\*`, ".*")
			o.pattern = regexp.MustCompile("(?s)^" + glob + "$")
		}
		p.cameras = append(p.cameras, o)
		if closed && !slices.ContainsFunc(sources, o.matches) {
			errs.Add(c.Pattern.Position, "camera %q: matches no source%s", c.Pattern.Text, config.Suggest(c.Pattern.Text, sources))
		}
		for _, e := range c.Stages {
			if find(p.stages, e.Name.Text) == nil {
				errs.Add(e.Name.Position, "camera %q: %q is neither model, record nor a stage%s",
					c.Pattern.Text, e.Name.Text, config.Suggest(e.Name.Text, append(names(p.stages), "model", "record")))
			}
		}
	}
}

// overridesOf returns the patterns that match a camera in the file's order, and then its own entry.
func (p *Pipeline) overridesOf(camera string) []override {
	var patterns, own []override
	for i := range p.cameras {
		switch o := &p.cameras[i]; {
		case !o.matches(camera):
		case o.Pattern.Text == camera:
			own = append(own, *o)
		default:
			patterns = append(patterns, *o)
		}
	}
	return append(patterns, own...)
}

// layers returns everything that is said about a stage: in Options.Preset, in its own
// entry, in the overrides, and in Options.Set.
func (p *Pipeline) layers(stage *node, overrides []override, errs *config.Errors) []*config.Node {
	layers := append(flagLayers(stage, p.options.Preset, errs), stage.written.Layers...)
	for _, o := range overrides {
		for _, e := range o.Stages {
			if e.Name.Text == stage.name {
				layers = append(layers, e.Settings)
			}
		}
	}
	return append(layers, flagLayers(stage, p.options.Set, errs)...)
}

func flagLayers(stage *node, set map[string]string, errs *config.Errors) (layers []*config.Node) {
	for _, path := range slices.Sorted(maps.Keys(set)) {
		if key, ok := strings.CutPrefix(path, stage.typ+"."); ok {
			if value := config.ParseValue("flag for "+path, set[path], errs); value != nil {
				layers = append(layers, config.Nest(key, value))
			}
		}
	}
	return layers
}
