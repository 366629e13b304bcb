package graph

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

var mermaidShapes = map[Kind]string{KindSource: `(["%s"])`, KindStage: `["%s"]`, KindSink: `[["%s"]]`}

// Mermaid draws the pipeline as a flowchart. It shows no settings, and so no secrets.
func (p *Pipeline) Mermaid() string {
	var chart strings.Builder
	chart.WriteString("flowchart LR\n")
	nodes := slices.Concat(p.sources, p.stages, p.sinks)
	for i, n := range nodes {
		text := mermaidText(n.name)
		if n.typ != n.name {
			text += "<br>(" + mermaidText(n.typ) + ")"
		}
		fmt.Fprintf(&chart, "  n%d"+mermaidShapes[n.kind]+"\n", i, text)
	}
	for i, n := range nodes {
		for _, from := range n.from {
			fmt.Fprintf(&chart, "  n%d -->|\"%s\"| n%d\n", slices.Index(nodes, from), mermaidText(typeName(n.in)), i)
		}
	}
	return chart.String()
}

// mermaidText writes as entity codes all that Mermaid could take for its own syntax, Markdown or HTML.
func mermaidText(text string) string {
	var b strings.Builder
	for i, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' && i > 0 {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
