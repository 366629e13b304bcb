package graph

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/stream"
)

// plan is the model and stage settings of one camera.
type plan struct {
	model    *Model
	record   bool
	settings map[*node]any
}

// checkPlans finds the mistakes that any camera that the file names would meet.
func (p *Pipeline) checkPlans(errs *config.Errors) {
	for path := range p.options.Set {
		if typ, _, _ := strings.Cut(path, "."); !p.hasStage(typ) {
			errs.Add(config.Position{File: "flag for " + path}, "the pipeline has no %s stage", typ)
		}
	}
	cameras, general := names(p.sources), len(p.sources) == 0
	for _, o := range p.cameras {
		cameras = append(cameras, o.Pattern.Text)
	}
	slices.Sort(cameras)
	for _, camera := range slices.Compact(cameras) {
		if overrides := p.overridesOf(camera); len(overrides) > 0 {
			p.makePlan(overrides, errs)
		} else {
			general = true
		}
	}
	// Where every camera is overridden, the general settings need not suit the general model.
	if !general {
		errs = new(config.Errors)
	}
	p.general = p.makePlan(nil, errs)
}

// withModel returns a pipeline in which m stands in for the general model, or p itself if m is nil.
func (p *Pipeline) withModel(m *Model) (*Pipeline, error) {
	if m == nil {
		return p, nil
	}
	p.mu.Lock()
	next := &Pipeline{
		options: p.options, site: p.site, sources: p.sources, stages: p.stages, sinks: p.sinks,
		cameras: p.cameras, model: p.model, taps: p.taps, models: maps.Clone(p.models),
	}
	p.mu.Unlock()
	next.models[p.model.Text] = m
	if p.options.ModelPath != "" || p.options.Model != nil {
		next.options.ModelPath, next.options.Model = "", m
	}
	var errs config.Errors
	next.checkPlans(&errs)
	return next, errs.Err()
}

func (p *Pipeline) hasStage(typ string) bool {
	return slices.ContainsFunc(p.stages, func(n *node) bool { return n.declaration != nil && n.typ == typ })
}

func (p *Pipeline) reads(t reflect.Type) bool {
	return slices.ContainsFunc(p.stages, func(n *node) bool { return n.in == t })
}

// planOf can fail for a guest whose name matches patterns that clash.
func (p *Pipeline) planOf(camera string) (*plan, error) {
	var errs config.Errors
	plan := p.makePlan(p.overridesOf(camera), &errs)
	return plan, errs.Err()
}

func (p *Pipeline) makePlan(overrides []override, errs *config.Errors) *plan {
	path, record := p.model, p.site.Record
	for _, o := range overrides {
		if o.Record != nil {
			record = *o.Record
		}
		if o.Model.Text != "" {
			path = o.Model
		}
	}
	pl := &plan{model: p.loadModel(path, errs), record: record, settings: map[*node]any{}}
	for _, stage := range p.stages {
		if stage.declaration != nil {
			written := stage.written
			written.Layers = p.layers(stage, overrides, errs)
			pl.settings[stage] = stage.settle(written, pl.model, errs)
		}
	}
	if pl.model != nil {
		p.checkSkippedStages(pl.model, errs)
	}
	return pl
}

// loadModel reads each file once. It returns nil after an error, and under NoModel.
func (p *Pipeline) loadModel(path config.Name, errs *config.Errors) *Model {
	switch {
	case p.options.NoModel:
		return nil
	case p.options.ModelPath != "":
		path = config.Name{Position: config.Position{File: "--model"}, Text: p.options.ModelPath}
	case p.options.Model != nil:
		return p.options.Model
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.models[path.Text]; m != nil {
		return m
	}
	load := model.Starter
	if path.Text != "" {
		load = func() (*Model, error) { return model.Load(path.Text) }
	}
	m, err := load()
	if err != nil {
		errs.Add(path.Position, "model %v", err)
		return nil
	}
	p.models[path.Text] = m
	return m
}

// settle lays the written settings over the model's, and checks the result.
func (n *node) settle(written config.Settings, m *Model, errs *config.Errors) any {
	settings, trained := n.defaults(), n.defaults()
	recorded := m != nil && m.Settings[n.typ] != nil
	if recorded {
		origin := "model " + m.ID
		layer := config.ParseValue(origin, string(m.Settings[n.typ]), errs)
		config.Settings{Owner: n.id, At: config.Position{File: origin}, Layers: []*config.Node{layer}}.Overlay(trained, errs)
		reflect.ValueOf(settings).Elem().Set(reflect.ValueOf(trained).Elem())
	}
	if !written.Decode(settings, errs) {
		return settings
	}
	if recorded {
		was := config.Fields(reflect.ValueOf(trained))
		for i, f := range config.Fields(reflect.ValueOf(settings)) {
			if f.Feature && !bytes.Equal(f.JSON(), was[i].JSON()) {
				written.Report(config.Invalid(f.Key, "%s is %s, but model %s was trained with %s; remove it, or train with it",
					f.Key, f.JSON(), m.ID, was[i].JSON()), errs)
			}
		}
	}
	written.Report(n.check(settings), errs)
	if m != nil {
		written.Report(n.checkModel(settings, m), errs)
	}
	return settings
}

// checkSkippedStages catches a stage, such as flip, that shaped the model's
// features and whose absence leaves the edge types in order.
func (p *Pipeline) checkSkippedStages(m *Model, errs *config.Errors) {
	scorer, trained := p.lastToEmit(reflect.TypeFor[stream.Scores]()), slices.Sorted(maps.Keys(m.Settings))
	if scorer == nil || !slices.ContainsFunc(trained, p.hasStage) ||
		slices.ContainsFunc(p.stages, func(n *node) bool { return n.declaration == nil }) {
		return
	}
	for _, typ := range trained {
		if d := registry[KindStage][typ]; !p.hasStage(typ) && (d == nil || d.in == d.out && p.reads(d.in)) {
			errs.Add(scorer.written.At, "%s: model %s was trained with a %s stage, which the pipeline lacks", scorer.id, m.ID, typ)
		}
	}
}

// want is the most that any of the stages can use.
func (pl *plan) want(stages []*node) Want {
	var most Want
	for i, stage := range stages {
		var w Want
		if stage.kind == KindStage {
			w = stage.want(pl.settings[stage])
		}
		if i == 0 {
			most = w
		}
		most = Want{widest(most.Height, w.Height), widest(most.Rate, w.Rate)}
	}
	return most
}

// widest is max, where zero means no limit.
func widest[T cmp.Ordered](a, b T) (unlimited T) {
	if a == unlimited || b == unlimited {
		return unlimited
	}
	return max(a, b)
}
