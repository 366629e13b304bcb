package graph_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func trainedAt(height int) *graph.Model {
	return &graph.Model{
		ID: "m", Labels: []string{"fight"},
		Settings: map[string]json.RawMessage{"work": fmt.Appendf(nil, `{"height":%d}`, height)},
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := graph.Parse("p.yaml", `nats:
  listen: 0.0.0.0:4222
sources:
  lobby: {type: camra}
  film: {type: clip}
  work: {type: camera, note: "${STREAMREC_UNSET}"}
stages:
  work: {from: sources, height: 480, label: fall}
  a: {type: work, from: b}
  b: {type: work, from: a, heigt: 1}
  mark: {from: wokr}
  after: {type: work}
sinks:
  keep: {from: a}
cameras:
  lobby: {mrak: {updates: true}, mark: {updates: 2}}
`, graph.Options{Model: trainedAt(120)})
	expect(t, "errors", fmt.Sprint(err), `p.yaml:2:11: nats: listen 0.0.0.0:4222 is open to other machines, so it needs a token, or a user and password, or access.users
p.yaml:4:17: source "lobby": unknown type "camra"; did you mean "camera"?
p.yaml:5:3: source "film": frames is required
p.yaml:6:3: duplicate name "work": sources and stages need different names, and none can be "sources"
p.yaml:6:30: source "work": note uses ${STREAMREC_UNSET}, which is not set
p.yaml:8:33: stage "work": height is 480, but model m was trained with 120; remove it, or train with it
p.yaml:8:45: stage "work": no label "fall"
p.yaml:9:25: stage "a": cycle: a reads b reads a
p.yaml:10:28: stage "b": unknown key "heigt"; did you mean "height"?
p.yaml:11:16: stage "mark": from names no source or stage "wokr"; did you mean "work"?
p.yaml:12:3: stage "after": reads Frame, but stage "mark" emits Event
p.yaml:14:16: sink "keep": reads Event, but stage "a" emits Frame
p.yaml:16:11: camera "lobby": "mrak" is neither model, record nor a stage; did you mean "mark"?
p.yaml:16:50: stage "mark": updates must be true or false, not "2"`)
}

func TestSingleMistakes(t *testing.T) {
	const lobby = "sources: {lobby: {type: camera}}\n"
	for _, c := range []struct {
		text    string
		options graph.Options
		want    string
	}{
		{text: lobby + "cameras: {loby: }", want: `p:2:11: camera "loby": matches no source; did you mean "lobby"?`},
		{text: lobby + "cameras: {lobby: {model: absent.model}}", want: `p:2:26: `},
		{text: lobby + "listen: 8420", want: `p:2:9: listen must be HOST:PORT`},
		{text: lobby + "nats: {user: me}", want: `p:2:14: nats: user and password go together`},
		{text: "sources: {a: {type: camera}, b: {type: camera}}\nstages: {mark: {from: a}}", want: `p:1:30: source "b": no stage reads it`},
		{options: graph.Options{Inputs: []string{"ftp://me:secret@host/a"}}, want: "INPUT 1: no source reads ftp://host/a"},
		{options: graph.Options{NATS: "nats://me:se/cret@host"}, want: "--nats: nats://host is not a NATS URL"},
		{options: graph.Options{Set: map[string]string{"flip.method": "none"}}, want: "flag for flip.method: the pipeline has no flip stage"},
		{options: graph.Options{NoModel: true, Set: map[string]string{"work.height": "tall"}}, want: `height must be a whole number, not "tall"`},
	} {
		c.options.Base = base
		_, err := graph.Parse("p", c.text, c.options)
		expectError(t, err, c.want)
	}
}

func TestInputsNeverShareAName(t *testing.T) {
	p, err := graph.Parse("p", "sources: {old: {type: camera}}\nstages: {mark: {from: old}}", graph.Options{
		NoModel: true,
		Inputs:  []string{"a/x.mp4", "b/x.avi", "x-2.mp4", "mark.mp4", ".mp4", "rtsp://me:p@ss/#@cam:554/live/?key=1"},
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "names", strings.Join(p.Names(graph.KindSource), " "), "x x-3 x-2 mark .mp4 cam:554/live")
}

func TestFeatureSettingsGoFromFlagsToTheModelAndBack(t *testing.T) {
	training, err := graph.Parse("p", "stages: {work: {height: 100, note: n}, mark: }", graph.Options{
		NoModel: true, Set: map[string]string{"work.height": "120"},
	})
	if err != nil {
		t.Fatal(err)
	}
	recorded := training.FeatureSettings()
	expect(t, "recorded", fmt.Sprintf("%s", recorded), `map[work:{"height":120}]`)

	for _, text := range []string{base, "stages: {work: {height: 120}}"} {
		p, err := graph.Parse("p", text, graph.Options{Model: &graph.Model{Settings: recorded}})
		if err != nil {
			t.Fatal(err)
		}
		s, _ := graph.SettingsOf[workSettings](p)
		expect(t, "height", s.Height, 120)
	}
}

func TestCameraOverridesPatternsAndThenItsOwnEntry(t *testing.T) {
	p := newRig(t).parse(`
sources: {manual: }
cameras:
  door-1: {work: {height: 1}}
  "*": {work: {height: 2}}
  door-*: {work: {height: 3}}
  "[a].b": {work: {height: 4}}
`)
	for camera, want := range map[string]int{"door-1": 1, "hall": 2, "door-2/b": 3, "[a].b": 4, "axb": 2} {
		s, err := graph.NewSection[stream.Frame](p, camera, func(*stream.Event) error { return nil })
		if err != nil {
			t.Fatal(err)
		}
		expect(t, camera, s.Want().Height, want)
	}
}

func TestSectionRunsOnTheCallersGoroutine(t *testing.T) {
	p := newRig(t).parse("")
	var got []stream.EventType
	s, err := graph.NewSection[stream.Frame](p, "clip", func(e *stream.Event) error {
		got = append(got, e.Type)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "push", s.Push(&stream.Frame{}), nil)
	expect(t, "after the push", fmt.Sprint(got), "[start]")
	expect(t, "close", s.Close(), nil)
	expect(t, "after closing", fmt.Sprint(got), "[start end]")

	_, err = graph.NewSection[stream.Frame](p, "clip", func(*stream.Scores) error { return nil })
	expectError(t, err, "no stages that lead from Frame to Scores")
}
