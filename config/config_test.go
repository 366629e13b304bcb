package config_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/streamrec/streamrec/config"
)

type rule struct {
	Score *float64 `yaml:"score" min:"0" max:"1"`
	Quiet bool     `yaml:"quiet"`
}

type settings struct {
	Hop      time.Duration   `yaml:"hop" min:"50ms"`
	Count    int             `yaml:"count"`
	Method   string          `yaml:"method" enum:"flow,none"`
	Password config.Secret   `yaml:"password"`
	File     config.Path     `yaml:"file"`
	Points   [][2]float32    `yaml:"points"`
	Tags     []string        `yaml:"tags"`
	Rules    map[string]rule `yaml:"rules"`
}

// decode lays all the stages of a pipeline over s.
func decode(name, text string, s settings) (settings, error) {
	var errs config.Errors
	if file := config.Parse(name, text, &errs); file != nil {
		var written config.Settings
		for _, stage := range file.Stages {
			written.Layers = append(written.Layers, stage.Settings)
		}
		written.Decode(&s, &errs)
	}
	return s, errs.Err()
}

func stage(lines ...string) string {
	return "stages:\n  a:\n    " + strings.Join(lines, "\n    ") + "\n"
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		stage("hopp: 1s"):                     `p:3:5: unknown key "hopp"; did you mean "hop"?`,
		stage("hop: 2"):                       `p:3:10: hop must be a duration such as 500ms, 1.5s or 5m, not "2"`,
		stage("hop: 1ms"):                     `p:3:10: hop must be at least 50ms, not 1ms`,
		stage("count: 1.5"):                   `p:3:12: count must be a whole number, not "1.5"`,
		stage("count: [1]"):                   `p:3:12: count takes a single value, not a list`,
		stage("method: Flow"):                 `p:3:13: method cannot be "Flow"; did you mean "flow"?`,
		stage("points: [[1, 2, 3]]"):          `p:3:14: points.0 takes 2 items, not 3`,
		stage("rules: {a.b: {score: .nan}}"):  `p:3:26: rules.a.b.score must be a number such as 0.5, not ".nan"`,
		stage("rules: {x: {score: 93}}"):      `p:3:24: rules.x.score must be at most 1, not 93`,
		stage("password: ${STREAMREC_UNSET}"): `p:3:15: password uses ${STREAMREC_UNSET}, which is not set`,
		stage("password: {file: absent}"):     `p:3:16: password cannot be read: open absent: no such file or directory`,
		stage("count: 1", "count: 2"):         `p:4:5: duplicate name "count", first on line 3`,
		stage("count: 1", "file: caf\xe9"):    `p:4:14: this is not UTF-8 text; save the file as UTF-8`,
		stage("hop: 14d"):                     `p:3:10: hop must be a duration such as 500ms, 1.5s or 5m (a day is 24h), not "14d"`,
		stage("rules: {x: {score: 0,9}}"):     `p:3:26: unknown key "rules.x.9"; write a number with a decimal point, not a comma`,
		stage("password: “pw”"):               `p:3:15: these quotes are curly; type straight ones`,
		stage("password: #pw"):                `p:3:15: password is empty, since "#" starts a comment; put it in quotes`,
		stage("password: ${HOME:-pw}"):        `p:3:15: a variable takes no default; write ${HOME}, and set it`,
		stage("password: {file: /dev/null}"):  `p:3:16: password cannot be read: /dev/null is empty`,
		stage("file: a\u00a0"):                `p:3:11: this starts or ends with a non-breaking space or an invisible mark; remove it`,
		"cameras:\n  ‘ward-*’:\n":             `p:2:3: these quotes are curly; type straight ones`,
		"footage:\n  max_size: 1,5GB\n":       `p:2:13: footage.max_size is not valid: write a size without commas, such as 1.5GB or 1500MB`,
		"footage:\n  max_size: 20\n":          `p:2:13: footage.max_size is not valid: 20 alone means bytes; add a unit, such as MB or GB`,
		"stage:\n  a:\n":                      `p:1:1: unknown key "stage"; did you mean "stages"?`,
		"stages:\n  - a\n":                    `p:2:3: stages takes one "NAME:" for each stage, with its settings beneath, not a list`,
		"hello\n":                             `p:1:1: a pipeline takes keys and values, not a single value`,
		"listen: off\n---\nmodel: m\n":        `p:3:1: a pipeline is one YAML document; remove the "---" above`,
		stage("count: x", "hop: y"): `p:3:12: count must be a whole number, not "x"` + "\n" +
			`p:4:10: hop must be a duration such as 500ms, 1.5s or 5m, not "y"`,
	} {
		if _, err := decode("p", text, settings{}); fmt.Sprint(err) != want {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestSyntaxErrorsNameTheUsualCause(t *testing.T) {
	for text, want := range map[string]string{
		"stages:\n\ta:\n":                "indent with spaces",
		"listen:\u00a0off\nmodel: m\n":   "non-breaking space",
		"```yaml\nmodel: m\n```\n":       "remove the code fence",
		"stages: {a: {file: ${HOME}}}":   `put "${VARIABLE}" in quotes`,
		"cameras:\n  *: {}\n":            `starts with "*" in quotes`,
		stage("count: 1", "password:pw"): `put a space after ":"`,
	} {
		if _, err := decode("p", text, settings{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestMistakesDoNotQuotePasswords(t *testing.T) {
	for _, line := range []string{
		"password: *hunter2", "password: !hunter2", "password: @hunter2", "password: &hunter2", `password: "hunter2`,
		"password: [hunter2", "password: {hunter2}", "password:hunter2: x", "password: hunter2: x", "password: |hunter2",
		"password: >hunter2", "password: %hunter2", "pasword: hunter2", "password: [hunter2]",
	} {
		s, err := decode("p", stage(line, "count: 1"), settings{})
		if strings.Contains(fmt.Sprint(err), "hunter2") || err == nil && !strings.Contains(s.Password.Reveal(), "hunter2") {
			t.Errorf("%s gave %q, %v", line, s.Password.Reveal(), err)
		}
	}
}

func TestSavedFormsAgree(t *testing.T) {
	clean := "# note\n" + stage("hop: 1s  # note", "tags: [入口, b]", "", "count: x")
	want, wantErr := decode("p", clean, settings{})
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF": crlf, "byte-order mark": "\ufeff" + crlf, "UTF-16": utf16,
		"no last newline": strings.TrimSpace(clean), "document marks": strings.Replace(clean, "# note", "---", 1) + "...\n",
	} {
		if got, err := decode("p", text, settings{}); !reflect.DeepEqual(got, want) || fmt.Sprint(err) != wantErr.Error() {
			t.Errorf("%s: got %+v, %v\nwant %+v, %v", name, got, err, want, wantErr)
		}
	}
}

func TestSecretsArriveUnchanged(t *testing.T) {
	const awkward = `p@ss#/:%[,`
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	dir := t.TempDir()
	t.Setenv("STREAMREC_PASSWORD", awkward+": {\n")
	for name, text := range map[string]string{
		"secret": awkward + "\r\n  \r\n", "marked": "\ufeff pw ", "utf16": "\xff\xfep\x00w\x00\r\x00\n\x00", "unmarked": "p\x00w\x00",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := decode(filepath.Join(dir, "p"), stage("password: {file: unmarked}"), settings{}); !strings.Contains(fmt.Sprint(err), "unmarked is not UTF-8 text") {
		t.Errorf("UTF-16 without a mark gave %v", err)
	}
	for value, want := range map[string]string{
		awkward: awkward, "007": "007", "1e3": "1e3", "true": "true", "a$b$${C}": "a$b${C}",
		"{file: marked}": " pw ", "{file: utf16}": "pw", `"“pw”"`: "“pw”", `"#pw"`: "#pw", "# later": "", "$${A:-b}": "${A:-b}",
		"{file: secret}": awkward, "${STREAMREC_PASSWORD}": awkward + ": {\n",
	} {
		s, err := decode(filepath.Join(dir, "p"), stage("password: "+value), settings{})
		if s.Password.Reveal() != want || err != nil {
			t.Errorf("%s gave %q, %v", value, s.Password.Reveal(), err)
		}
	}
	if got := log.String(); strings.Count(got, "ends with a space") != 1 || !strings.HasSuffix(got, "/marked\n") {
		t.Errorf("only the file with spaces needs a warning, but the log has %s", got)
	}
}

func TestLayersMergeAndLeaveTheDefaultsAlone(t *testing.T) {
	defaults := settings{Count: 3, Tags: []string{"old"}, Rules: map[string]rule{"x": {Score: new(0.1)}}}
	got, err := decode("site/p", `
stages:
  a: &common {rules: {x: {quiet: yes}}, tags: [a, b], file: f}
  b: {<<: *common, rules: {x: {score: 0.5}, y: }, tags: c}
`, defaults)
	want := settings{Count: 3, File: "site/f", Tags: []string{"c"}, Rules: map[string]rule{"x": {new(0.5), true}, "y": {}}}
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if x := defaults.Rules["x"]; *x.Score != 0.1 || x.Quiet || len(defaults.Rules) != 1 || defaults.Tags[0] != "old" {
		t.Errorf("the defaults became %+v", defaults)
	}
}

// A model stores its settings this way.
func TestSettingsSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := settings{
			Hop:    time.Duration(rapid.Int64Min(5e7).Draw(t, "hop")),
			Count:  rapid.Int().Draw(t, "count"),
			Method: "none",
			Points: [][2]float32{{rapid.Float32().Draw(t, "x"), 0}},
			Tags:   []string{rapid.StringMatching(`[ -~é入]*`).Draw(t, "tag")},
			Rules:  map[string]rule{"x": {Score: new(rapid.Float64Range(0, 1).Draw(t, "score"))}},
		}
		keys := map[string]json.RawMessage{}
		for _, f := range config.Fields(reflect.ValueOf(want)) {
			keys[f.Key] = f.JSON()
		}
		text, _ := json.Marshal(keys)
		var got settings
		var errs config.Errors
		config.Settings{Layers: []*config.Node{config.ParseValue("model", string(text), &errs)}}.Decode(&got, &errs)
		if !reflect.DeepEqual(got, want) || errs != nil {
			t.Fatalf("%s gave %+v, %v", text, got, errs)
		}
	})
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	clean := stage("hop: &h 1s", "tags: [a, 'b', *h]", "rules: {x: {score: 1}}", "file: |", "  f") + "cameras:\n  \"*\": {model: m}\n"
	pieces := rapid.SampledFrom(strings.Split("|:|: |- |? |&a|*a|<<: |!!str |!|[|]|{|}|,|\"|'|\n|\t|  |#|>|%|---|${|\\", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := clean
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(text)).Draw(t, "from")
			to := min(len(text), from+rapid.IntRange(0, 6).Draw(t, "length"))
			text = text[:from] + pieces.Draw(t, "piece") + text[to:]
		}
		if _, err := decode("p", text, settings{}); err != nil && !strings.HasPrefix(err.Error(), "p:") {
			t.Fatalf("an error without a place: %v", err)
		}
	})
}

func TestASuggestionNeverLooksLikeTheMistake(t *testing.T) {
	if got := config.Suggest("cafe\u0301", []string{"cafe", "café"}); !strings.Contains(got, `"café" looks the same but encodes its accents differently`) {
		t.Errorf("got %s", got)
	}
}

func TestCredentialsDoNotPrint(t *testing.T) {
	for url, want := range map[config.URL]string{
		"rtsp://cam/a":                     "rtsp://cam/a",
		"rtsp://u:hunter2@cam:554/a?x=1":   "rtsp://cam:554/a",
		"rtsp://u:p@ss#/:%[,hunter2@cam/a": "rtsp://cam/a",
		"rtsp://u:a?hunter2@cam/a":         "rtsp://cam/a",
		"http://cam/a?password=p@hunter2":  "http://***",
		"u:hunter2@cam:4222":               "cam:4222",
	} {
		both := struct {
			URL    config.URL
			Secret config.Secret
		}{url, "hunter2"}
		var text strings.Builder
		fmt.Fprintf(&text, "%v %+v %#v %q", both, both, both, both)
		slog.New(slog.NewJSONHandler(&text, nil)).Info("", "url", url, "both", both)
		slog.New(slog.NewTextHandler(&text, nil)).Info("", "url", url, "both", both)
		if url.String() != want || strings.Contains(text.String(), "hunter2") {
			t.Errorf("got %s, want %s, in\n%s", url, want, &text)
		}
	}
}
