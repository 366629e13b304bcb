package stages

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/events"
	"github.com/streamrec/streamrec/stream"
)

type eventsSettings struct {
	Threshold   float32                   `yaml:"threshold" doc:"The score that two windows must reach to start an event. Raise it for fewer false alarms." min:"0.05" max:"1"`
	MinDuration time.Duration             `yaml:"min_duration" doc:"How long an action must go on before its event starts." min:"0s"`
	Cooldown    time.Duration             `yaml:"cooldown" doc:"Time after an event's start or end in which the camera starts no other with that label." min:"0s"`
	Require     []string                  `yaml:"require" doc:"Zones, in one of which an action must be to start an event. Empty means anywhere."`
	Labels      map[string]labelSettings  `yaml:"labels" doc:"Settings that differ by label."`
	Zones       map[string]stream.Polygon `yaml:"zones" doc:"Named polygons of [x, y] points, as fractions of the frame. An event lists those that have held the middle or the foot of its box."`
	Linger      time.Duration             `yaml:"linger" doc:"How long an action may pause before its event ends." min:"0s" max:"10m"`
	UpdateEvery time.Duration             `yaml:"update_every" doc:"Time between the updates of an event." min:"0s"`
}

type labelSettings struct {
	Threshold   *float32       `yaml:"threshold" doc:"This label's threshold." min:"0.05" max:"1"`
	MinDuration *time.Duration `yaml:"min_duration" doc:"This label's least duration." min:"0s"`
	Cooldown    *time.Duration `yaml:"cooldown" doc:"This label's cool-down." min:"0s"`
	Require     *[]string      `yaml:"require" doc:"This label's required zones."`
	Ignore      bool           `yaml:"ignore" doc:"Raise no events for this label."`
}

func init() {
	graph.Register(graph.Stage[eventsSettings, stream.Scores, stream.Event]{
		Type:       "events",
		Doc:        "Turns window scores into events, each with a start, updates and an end.",
		Defaults:   eventsSettings{Threshold: 0.85, Linger: 2 * time.Second, UpdateEvery: 2 * time.Second},
		Check:      eventsSettings.checkZones,
		CheckModel: eventsSettings.checkLabels,
		New: func(s eventsSettings, env *graph.Env) (graph.Processor[stream.Scores, stream.Event], error) {
			if env.Model == nil {
				return nil, errors.New("events need a model")
			}
			detector := events.NewDetector(s.options(env.Model))
			detector.Share(graph.Kept[events.Cooldowns](env))
			return eventsStage{detector}, nil
		},
	})
}

// Alerting returns the name of a camera's first events stage, and the options of its detector.
func Alerting(camera graph.CameraSetup) (stage string, options events.Options, err error) {
	for i, settings := range camera.Settings {
		if s, ok := settings.(*eventsSettings); ok {
			return camera.Stages[i], s.options(camera.Model), nil
		}
	}
	return "", options, errors.New("the pipeline has no events stage")
}

func (s eventsSettings) options(m *graph.Model) events.Options {
	return events.Options{Rules: s.rules(m.Labels), Zones: s.Zones, Linger: s.Linger, UpdateEvery: s.UpdateEvery}
}

func (s eventsSettings) checkZones() error {
	var mistakes []error
	for name, zone := range s.Zones {
		if err := zone.Check(); err != nil {
			mistakes = append(mistakes, config.Invalid("zones."+name, "zone %q: %v", name, err))
		}
	}
	known := slices.Sorted(maps.Keys(s.Zones))
	require := func(key string, names []string) {
		for _, name := range names {
			if !slices.Contains(known, name) {
				mistakes = append(mistakes, config.Invalid(key, "there is no zone %q%s", name, config.Suggest(name, known)))
			}
		}
	}
	require("require", s.Require)
	for label, own := range s.Labels {
		require("labels."+label+".require", valueOr(own.Require, nil))
	}
	return errors.Join(mistakes...)
}

func (s eventsSettings) checkLabels(m *graph.Model) error {
	var mistakes []error
	for label := range s.Labels {
		if label == stream.Background {
			mistakes = append(mistakes, config.Invalid("labels."+label, "%q is the background, and raises no events", label))
		} else if !slices.Contains(m.Labels, label) {
			mistakes = append(mistakes, config.Invalid("labels."+label, "the model has no label %q%s", label, config.Suggest(label, m.Labels)))
		}
	}
	return errors.Join(mistakes...)
}

func (s eventsSettings) rules(labels []string) map[string]events.Rule {
	rules := map[string]events.Rule{}
	for _, label := range labels {
		if own := s.Labels[label]; label != stream.Background && !own.Ignore {
			rules[label] = events.Rule{
				Threshold:   valueOr(own.Threshold, s.Threshold),
				MinDuration: valueOr(own.MinDuration, s.MinDuration),
				Cooldown:    valueOr(own.Cooldown, s.Cooldown),
				Require:     valueOr(own.Require, s.Require),
			}
		}
	}
	return rules
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

type eventsStage struct{ detector *events.Detector }

func (e eventsStage) Process(s *stream.Scores, emit func(*stream.Event)) error {
	e.detector.Observe(s, emit)
	return nil
}

func (e eventsStage) End(reason stream.Reason, emit func(*stream.Event)) error {
	e.detector.End(reason, emit)
	return nil
}
