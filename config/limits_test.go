package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/config"
)

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestOversizedPipelinesAreRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"a: [" + strings.Repeat("1,", 500_000) + "]", "p:1:1: over the limit of 500000 line ends and punctuation marks"},
		{"a: " + strings.Repeat("[", 5000), "p:1:35: nested deeper than the limit of 32 levels"},
		{strings.Repeat("- ", 5000), "p:1:65: nested deeper than the limit of 32 levels"},
		{numbered(20_001, "k%d: %d\n"), "p:20001:1: over the limit of 20000 keys in one place"},
		{"a:\n  " + strings.Repeat("k", 1025) + ": 1", "p:2:3: this key is over the limit of 1024 bytes"},
		{"a0: &a0 x\n" + numbered(80, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"), "p:18:18: with its aliases written out, this is over the limit of 1000000 values"},
		{stage("password: {file: /dev/zero}"), "p:3:16: password cannot be read: read /dev/zero: over the limit of 4 MiB"},
	} {
		if _, err := decode("p", c.text, settings{}); fmt.Sprint(err) != c.want {
			t.Errorf("%.40q\ngot  %.200v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestAThousandCamerasAreWithinTheLimits(t *testing.T) {
	var errs config.Errors
	file := config.Parse("p", "sources:\n  first: &all {type: rtsp}\n"+numbered(1000, "  c%d:\n    <<: *all\n    url: rtsp://%d.invalid\n"), &errs)
	if errs != nil || len(file.Sources) != 1001 || file.Sources[1000].Type.Text != "rtsp" {
		t.Errorf("got %v", errs)
	}
}

func TestTheListOfMistakesIsBounded(t *testing.T) {
	_, err := decode("p", "record: "+strings.Repeat("é", 5000)+"\n"+numbered(500, "k%d: %d\n"), settings{})
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 201 || lines[200] != "the list stops at 200 mistakes" || len(lines[0]) > 2100 || !strings.HasSuffix(lines[0], "é…") {
		t.Errorf("got %d lines, the first of %d bytes, and the last %q", len(lines), len(lines[0]), lines[len(lines)-1])
	}
}

func FuzzEveryMistakeHasAPlace(f *testing.F) {
	f.Add(stage("hop: &h 1s", "tags: [a, 'b', *h]", "rules: {x: {score: 1}}", "file: |", "  f") + "cameras:\n  \"*\": {model: m}\n")
	f.Add("%YAML 1.2\n---\nstages:\n  a: &a {points: [[0, 1]], count: !!int 2}\n  ? b\n  : {<<: [*a], method: >-\n    none}\n...\n")
	f.Add("\ufeffsources:\r\n  x: ${HOME} # c\r\nnats:\r\n  token: #x\r\nfootage: {max_size: \"1 GB\"}\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		var errs config.Errors
		// A secret's file could be any on this machine, so the text may name none.
		text = strings.ReplaceAll(text, "file", "tags")
		if file := config.Parse("/absent/p", text, &errs); file == nil && len(errs) == 0 {
			t.Fatal("neither a pipeline nor a mistake")
		} else if file != nil {
			for _, stage := range file.Stages {
				config.Settings{At: stage.Name.Position, Layers: []*config.Node{stage.Settings}}.Decode(new(settings), &errs)
			}
		}
		for _, e := range errs {
			if e.File != "/absent/p" || e.Line < 1 || e.Message == "" {
				t.Errorf("got %+v", e)
			}
		}
	})
}
