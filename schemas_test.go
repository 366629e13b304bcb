package streamrec_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/schema"
	"github.com/streamrec/streamrec/stream"
)

const pipelineSchema, eventSchema = "schemas/pipeline.schema.json", "schemas/event.schema.json"

func TestSchemasAreCurrent(t *testing.T) {
	for path, s := range map[string]json.Marshaler{pipelineSchema: schema.Pipeline(builtIn), eventSchema: schema.Event()} {
		text, err := json.MarshalIndent(s, "", "\t")
		must(t, err)
		checkGenerated(t, path, string(text)+"\n")
	}
}

// validator returns what checks YAML or JSON against a published schema.
func validator(t *testing.T, path string) func(text string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	s, err := compiler.Compile(path)
	must(t, err)
	return func(text string) error {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			return err
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		if err != nil {
			return err
		}
		return s.Validate(value)
	}
}

func TestThePipelineSchemaAgreesWithTheCheck(t *testing.T) {
	validate := validator(t, pipelineSchema)
	for name, text := range documentedPipelines(t) {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	t.Setenv("N", "3")
	for text, good := range map[string]bool{
		`limits: {cameras: "${N}", silence: 1m30s}`:                 true,
		`limits: {cameras: 0}`:                                      false,
		`limits: {silence: 8}`:                                      false,
		`camras: {}`:                                                false,
		`sources: {nats: , rtsp: a.mp4}`:                            true,
		`sources: {nats: {type: file, path: a.mp4, loop: yes}}`:     true,
		`sources: {lobby: {path: a.mp4}}`:                           false,
		`sources: {lobby: {type: rtps}}`:                            false,
		`sources: {lobby: {type: rtsp}}`:                            false,
		`sources: {rtsp: {url: "rtsp://a.invalid", transport: x}}`:  false,
		`sinks: {jsonl: }`:                                          false,
		`sinks: {log: {type: jsonl, path: 7, from: [events]}}`:      true,
		`sinks: {log: {type: jsonl, path: a, colour: red}}`:         false,
		`cameras: {a: {events: {labels: {fight: {threshold: 2}}}}}`: false,
		`cameras: {a: {prepare: {masks: [[[0, 0], [1, 0], [1]]]}}}`: false,
	} {
		_, checked := streamrec.Parse(text, graph.Options{NoModel: true})
		if validated := validate(text); (checked == nil) != good || (validated == nil) != good {
			t.Errorf("%s\nthe check says %v\nthe schema says %v", text, checked, validated)
		}
	}
}

func TestTheEventSchemaFitsEvents(t *testing.T) {
	validate := validator(t, eventSchema)
	page, err := os.ReadFile("docs/events.md")
	must(t, err)
	start, _ := json.Marshal(stream.Event{Type: stream.EventStart})
	end, _ := json.Marshal(stream.Event{Type: stream.EventEnd, End: new(time.Now()), Reason: stream.ReasonFinished, Still: new(true), Zones: []string{"door"}})
	for _, text := range [][]byte{start, end, regexp.MustCompile(`\{"id"[^}]*\}`).Find(page)} {
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for from, to := range map[string]string{`"type":"start"`: `"type":"window"`, `"seq":0,`: "", `[0,0,0,0]`: `[0,0]`, `"end":null`: `"end":"soon"`} {
		if wrong := bytes.Replace(start, []byte(from), []byte(to), 1); validate(string(wrong)) == nil {
			t.Errorf("the schema takes %s", wrong)
		}
	}
}
