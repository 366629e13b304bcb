package streamrec_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/model"
)

//go:generate go test -run Current -update

var update = flag.Bool("update", false, "rewrite the reference in docs/pipeline.md, and the schemas")

// builtIn is taken before the example registers its stage.
var builtIn = graph.Describe()

func TestPipelineReferenceIsCurrent(t *testing.T) {
	const path, marker = "docs/pipeline.md", "<!-- The rest is written by \"make generate\", from the components' declarations. -->\n"
	old, err := os.ReadFile(path)
	must(t, err)
	intro, _, _ := strings.Cut(string(old), marker)
	var page strings.Builder
	table := func(settings []config.Setting) {
		if len(settings) > 0 {
			page.WriteString("\n| Key | Default | Meaning |\n| --- | --- | --- |\n")
		}
		for _, s := range settings {
			if s.Default != "" {
				s.Default = "`" + s.Default + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", s.Key, s.Default, s.Doc)
		}
	}
	page.WriteString(intro + marker + "\n## Top-level settings\n")
	table(config.Describe(reflect.ValueOf(config.DefaultSite)))
	for i, c := range builtIn {
		if i == 0 || c.Kind != builtIn[i-1].Kind {
			fmt.Fprintf(&page, "\n## S%ss\n", c.Kind[1:])
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s", c.Type, c.Doc)
		if c.Kind == graph.KindStage {
			fmt.Fprintf(&page, " `%s → %s`", c.In, c.Out)
		}
		page.WriteString("\n")
		table(c.Settings)
	}
	checkGenerated(t, path, page.String())
}

func checkGenerated(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(text), 0o644))
	} else if old, _ := os.ReadFile(path); text != string(old) {
		t.Errorf(`%s is out of date; run "make generate"`, path)
	}
}

// documentedPipelines returns the text of each, by its place.
func documentedPipelines(t *testing.T) map[string]string {
	t.Helper()
	// The default's commented examples are the lines that stay YAML without their "# ".
	_, body, _ := strings.Cut(streamrec.DefaultPipeline, "\n\n")
	pipelines := map[string]string{
		"pipeline.yaml":             streamrec.DefaultPipeline,
		"pipeline.yaml uncommented": regexp.MustCompile(`(?m)^( *)# ( *[a-z_"*-]+:)`).ReplaceAllString(body, "$1$2"),
	}
	compose, err := os.ReadFile("packaging/cluster.yaml")
	must(t, err)
	pipelines["packaging/cluster.yaml"] = string(compose)
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range pages {
		text, err := os.ReadFile(page)
		must(t, err)
		for i, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1) {
			pipelines[fmt.Sprintf("%s example %d", page, i+1)] = string(block[1])
		}
	}
	return pipelines
}

func TestDocumentedPipelinesPassTheCheck(t *testing.T) {
	starter, err := model.Starter()
	must(t, err)
	for name, text := range documentedPipelines(t) {
		for _, use := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
			t.Setenv(use[1], "whsec_"+strings.Repeat("A", 32)) // a webhook takes no other kind of secret
		}
		text = regexp.MustCompile(`\{file: [^}]+\}`).ReplaceAllString(text, "secret")
		if _, err := streamrec.Parse(text, graph.Options{Model: starter, NoModel: strings.HasPrefix(text, "# For training")}); err != nil {
			t.Errorf("%s:\n%v", name, err)
		}
	}
}
