package graph

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net"
	"reflect"
	"slices"
	"sync"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/internal/bus"
)

// Options changes what a pipeline file says, as flags do.
type Options struct {
	// Inputs are files or URLs that replace the pipeline's sources.
	Inputs []string
	// ModelPath, or else Model, replaces every camera's model.
	ModelPath string
	Model     *Model
	// NoModel loads none, for training. Such a pipeline serves NewSection, but cannot run.
	NoModel bool
	// Set overrides stage settings: "TYPE.KEY" to a YAML value, as in "flip.method": "none".
	Set map[string]string
	// Preset is like Set, but gives way to what the pipeline says.
	Preset map[string]string
	// NATS, Listen and DataDir override nats.url, listen and data_dir.
	NATS            config.URL
	Listen, DataDir string
	// Worker overrides worker.name.
	Worker string
	// Keep gives a live run that names no data folder the DefaultDataDir. Without
	// it, such a run has a temporary folder, and keeps nothing past its end.
	Keep bool
	// Attach, if set, starts a service beside a live pipeline, once NATS is open and before any source starts.
	Attach func(*Running) Attachment
	// Log defaults to slog.Default().
	Log *slog.Logger
	// Base is the text of a pipeline that supplies the sources, stages or sinks
	// where the file has no such section.
	Base string
}

// BaseName stands for Options.Base in messages.
const BaseName = "built-in pipeline"

// listenOff turns the HTTP listener off.
const listenOff = "off"

// Pipeline is a checked pipeline, ready to run. docs/pipeline.md describes its YAML.
type Pipeline struct {
	options Options
	site    config.Site
	// Stages are sorted so that each comes after those that it reads.
	sources, stages, sinks []*node
	cameras                []override
	// general is the plan before any camera's overrides.
	general *plan
	model   config.Name
	taps    []tap

	mu     sync.Mutex
	models map[string]*Model
}

// Parse checks the text of the pipeline file called name, and loads its models.
// It opens no input and no port. Mistakes come back as config.Errors.
func Parse(name, text string, options Options) (*Pipeline, error) {
	var errs config.Errors
	file, base := config.Parse(name, text, &errs), config.Parse(BaseName, options.Base, &errs)
	if file == nil || base == nil {
		return nil, errs.Err()
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	p := &Pipeline{options: options, models: map[string]*Model{}}
	p.setSite(file, &errs)
	p.build(file, base, &errs)
	p.setOverrides(file.Cameras, &errs)
	p.checkPlans(&errs)
	p.checkCluster(file, &errs)
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) setSite(file *config.File, errs *config.Errors) {
	p.site = file.Site
	written := file.SiteSettings
	p.model = config.Name{Position: written.Locate("model"), Text: string(p.site.Model)}
	p.site.DataDir = cmp.Or(config.Path(p.options.DataDir), p.site.DataDir)
	p.site.Worker.Name = cmp.Or(p.options.Worker, p.site.Worker.Name)

	listenAt := written.Locate("listen")
	if p.options.Listen != "" {
		p.site.Listen, listenAt = p.options.Listen, config.Position{File: "--listen"}
	}
	switch host, _, err := net.SplitHostPort(p.site.Listen); {
	case p.site.Listen == "" || p.site.Listen == listenOff:
	case err != nil:
		errs.Add(listenAt, "listen must be HOST:PORT or %q, not %q", listenOff, p.site.Listen)
	case !access.Loopback(host) && len(p.site.Access.Users) == 0:
		errs.Add(listenAt, "listen %s is open to other machines, so it needs a user under access.users", p.site.Listen)
	}
	p.site.NATS.Access = &p.site.Access
	written.Owner = "access"
	written.Report(access.Check(p.site.Access), errs)

	if p.options.NATS != "" {
		p.site.NATS.URL = p.options.NATS
		if err := bus.CheckURL(p.options.NATS); err != nil {
			errs.Add(config.Position{File: "--nats"}, "%v", err)
			return
		}
	}
	written.Owner = "nats"
	written.Report(bus.Check(p.site.NATS), errs)
}

// Live says whether any source delivers frames at its own pace.
func (p *Pipeline) Live() bool {
	return slices.ContainsFunc(p.sources, func(n *node) bool { return n.isLive })
}

// Names lists the pipeline's components of one kind.
func (p *Pipeline) Names(kind Kind) []string {
	return names(map[Kind][]*node{KindSource: p.sources, KindStage: p.stages, KindSink: p.sinks}[kind])
}

// FeatureSettings returns, by stage type, the effective settings that shape
// features, as a model records them.
func (p *Pipeline) FeatureSettings() map[string]json.RawMessage {
	all := map[string]json.RawMessage{}
	for _, stage := range p.stages {
		features := map[string]json.RawMessage{}
		for _, f := range config.Fields(reflect.ValueOf(p.general.settings[stage])) {
			if f.Feature {
				features[f.Key] = f.JSON()
			}
		}
		if len(features) > 0 && all[stage.typ] == nil {
			all[stage.typ], _ = json.Marshal(features) // raw messages that are valid cannot fail
		}
	}
	return all
}

// SettingsOf returns the effective settings of the first stage whose settings are an S.
func SettingsOf[S any](p *Pipeline) (settings S, ok bool) {
	for _, stage := range p.stages {
		if s, ok := p.general.settings[stage].(*S); ok {
			return *s, true
		}
	}
	return settings, false
}

type tap struct {
	reads reflect.Type
	call  func(any) error
}

// Tap calls fn with every *T that leaves the last stage to emit that type, or
// with every *stream.Status. Call it before Start. All of a pipeline's taps
// share one queue and goroutine, as a sink has. An error from fn stops the run.
func Tap[T any](p *Pipeline, fn func(*T) error) {
	p.taps = append(p.taps, tap{reflect.TypeFor[T](), func(v any) error {
		if v, ok := v.(*T); ok {
			return fn(v)
		}
		return nil
	}})
}
