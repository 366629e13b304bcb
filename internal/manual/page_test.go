package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// repo is the root of the checkout.
const repo = "../.."

// page is what can be tested of a Markdown file.
type page struct {
	// name is its path from the root.
	name                  string
	blocks                []block
	spans, links, anchors []string
}

type block struct{ language, text string }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readManual(t *testing.T) (pages []page) {
	t.Helper()
	paths, _ := filepath.Glob(repo + "/docs/*.md")
	for _, path := range append(paths, repo+"/README.md", repo+"/CHANGELOG.md") {
		source, err := os.ReadFile(path)
		must(t, err)
		pages = append(pages, parsePage(strings.TrimPrefix(path, repo+"/"), string(source)))
	}
	return pages
}

func parsePage(name, markdown string) page {
	p, source := page{name: name}, []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it fails only if this function does
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{"", string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			p.spans = append(p.spans, words(n, source))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.addAnchor(words(n, source))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// words returns a node's text on one line, without markup.
func words(node ast.Node, source []byte) (all string) {
	if t, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(t.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += words(child, source)
	}
	return all
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	stem := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := stem
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", stem, n)
	}
	p.anchors = append(p.anchors, anchor)
}

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	// typed finds commands in a block that does not say what it holds.
	typed = regexp.MustCompile(`(?m)^(\$|(bin/)?streamrec|make|sudo|go) `)
)

// commands returns the lines of the page's shell blocks, without comments.
func (p page) commands() (commands []string) {
	for _, b := range p.blocks {
		if !slices.Contains([]string{"sh", "bash", "shell", "console"}, b.language) && (b.language != "" || !typed.MatchString(b.text)) {
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", " ")) {
			if line = strings.TrimSpace(comment.ReplaceAllString(line, "")); line != "" {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// example returns the page's first block in a language that holds some text, or nothing.
func (p page) example(language, holding string) string {
	for _, b := range p.blocks {
		if b.language == language && strings.Contains(b.text, holding) {
			return b.text
		}
	}
	return ""
}
