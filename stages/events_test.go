package stages

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/graph"
	_ "github.com/streamrec/streamrec/sources"
	"github.com/streamrec/streamrec/stream"
)

var eventsModel = &graph.Model{Labels: []string{"fall", "fight", "normal"}}

// The scores in these tests are pushed straight into the events stage; this one only completes the pipeline.
func init() {
	graph.Register(graph.Stage[struct{}, stream.Frame, stream.Scores]{Type: "unscored"})
}

func parseEvents(settings string) (*graph.Pipeline, error) {
	text := "sources: {lobby: {type: synthetic}}\nstages:\n  unscored:\n  events: " + settings
	return graph.Parse("pipeline.yaml", text, graph.Options{Model: eventsModel})
}

func TestEventsSettingsApplyByLabel(t *testing.T) {
	const door = "zones: {door: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}"
	// Each label has a group of its own, from left to right.
	var groups []stream.GroupScores
	for i := range eventsModel.Labels {
		g := stream.GroupScores{ID: i, Scores: []float32{0.1, 0.1, 0.1}, Boxes: slices.Repeat([]stream.Box{{0.4 * float32(i), 0, 0.15 * float32(i+1), 1}}, 3)}
		g.Scores[i] = 0.87
		groups = append(groups, g)
	}
	for settings, want := range map[string]string{
		"":                                     "fall fight",
		"{labels: {fall: {ignore: true}}}":     "fight",
		"{labels: {fall: {min_duration: 1m}}}": "fight",
		"{threshold: 0.9, labels: {fall: {threshold: 0.75}}}":             "fall",
		"{" + door + ", require: [door]}":                                 "falldoor",
		"{" + door + ", require: [door], labels: {fight: {require: []}}}": "falldoor fight",
	} {
		p, err := parseEvents(settings)
		if err != nil {
			t.Fatal(err)
		}
		var started []string
		section, err := graph.NewSection[stream.Scores](p, "lobby", func(e *stream.Event) error {
			if e.Type == stream.EventStart {
				started = append(started, e.Label+strings.Join(e.Zones, ""))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for i := range 3 {
			_ = section.Push(&stream.Scores{Stamp: stream.Stamp{Offset: time.Duration(i) * time.Second}, Labels: eventsModel.Labels, Groups: groups})
		}
		if err := section.Close(); err != nil || strings.Join(started, " ") != want {
			t.Errorf("%s: got %q and error %v, want %q", settings, started, err, want)
		}
	}
}

func TestEventsSettingsThatAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"{labels: {fihgt: {threshold: 0.8}}}":            `the model has no label "fihgt"; did you mean "fight"?`,
		"{labels: {normal: {threshold: 0.8}}}":           `"normal" is the background`,
		"{labels: {fall: {threshold: 80}}}":              "threshold",
		"{labels: {fall: {require: [door]}}}":            `there is no zone "door"`,
		"{zones: {a.b: [[0, 0], [320, 0], [320, 240]]}}": "not pixels",
	} {
		if _, err := parseEvents(settings); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "pipeline.yaml:4:") {
			t.Errorf("%s: got %v, want line 4 and %q", settings, err, want)
		}
	}
}
