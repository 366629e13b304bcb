package config

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseValue reads YAML or JSON that is not from a file, and so has no lines
// and no variables. Its mistakes are reported at origin.
func ParseValue(origin, text string, errs *Errors) *Node {
	return (&reader{file: origin, errs: errs, inline: true}).read(text)
}

// reader turns the YAML library's syntax tree into Nodes.
type reader struct {
	file    string
	inline  bool
	errs    *Errors
	anchors map[string]*Node
}

// quotation is the end of a syntax error that repeats the value.
var quotation = regexp.MustCompile(`: ".*`)

// normalise undoes a byte-order mark's encoding, and other systems' line ends.
func normalise(text string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

// read returns nil if text is not YAML.
func (r *reader) read(text string) *Node {
	text, err := normalise(text)
	if err != nil {
		r.errs.Add(r.place(1, 1), "%v", err)
		return nil
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if bad := strings.IndexAny(line, "\x00"+string(utf8.RuneError)); bad >= 0 {
			r.errs.Add(r.place(i+1, utf8.RuneCountInString(line[:bad])+1), "this is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		at, message := r.place(1, 1), "the syntax is wrong"
		// The library's own text quotes the lines around, which may hold passwords.
		if e, ok := errors.AsType[yaml.Error](err); ok {
			at, message = r.at(e.GetToken()), quotation.ReplaceAllString(e.GetMessage(), "")
		}
		r.errs.Add(at, "not valid YAML: %s%s", message, hint(lines[min(max(at.Line, 1), len(lines))-1]))
		return nil
	}
	r.anchors = map[string]*Node{}
	root := &Node{Position: r.place(1, 1), kind: null}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if n := r.convert(doc.Body); root.absent() {
			root = n
		} else if !n.absent() {
			r.errs.Add(n.Position, `a pipeline is one YAML document; remove the "---" above`)
		}
	}
	return root
}

// slips are the usual causes of a syntax error, by the look of its line.
var slips = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("\u00a0"), "the line has a non-breaking space; type a plain one"},
	{regexp.MustCompile(`[\[{].*[^"']\$\{`), `inside { } or [ ], put "${VARIABLE}" in quotes`},
	{regexp.MustCompile("^ *```"), "remove the code fence that was copied with the pipeline"},
	{regexp.MustCompile(`^ *\*`), `put a pattern that starts with "*" in quotes`},
	{regexp.MustCompile(`^ *[\w-]+:\S`), `put a space after ":"`},
}

func hint(line string) string {
	for _, slip := range slips {
		if slip.line.MatchString(line) {
			return "; " + slip.advice
		}
	}
	return ""
}

func (r *reader) place(line, column int) Position {
	if r.inline {
		return Position{File: r.file}
	}
	return Position{r.file, line, column}
}

func (r *reader) at(t *token.Token) Position {
	if t == nil {
		return r.place(1, 1)
	}
	return r.place(t.Position.Line, t.Position.Column)
}

func (r *reader) convert(from ast.Node) *Node {
	n := &Node{Position: r.at(from.GetToken()), kind: null}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		if n = r.convert(from.Value); n.absent() {
			r.errs.Add(r.at(from.Start), `this anchor has no value; put text that starts with "&" in quotes`)
		}
		r.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if target := r.anchors[from.Value.GetToken().Value]; target != nil {
			return target
		}
		r.errs.Add(n.Position, `this alias has no anchor; put text that starts with "*" in quotes`)
	case *ast.TagNode:
		if !strings.HasPrefix(from.Start.Value, "!!") || from.Value == nil {
			r.errs.Add(n.Position, `tags are not supported; put text that starts with "!" in quotes`)
			return n
		}
		return r.convert(from.Value)
	case *ast.MappingKeyNode:
		return r.convert(from.Value)
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range from.Values {
			n.children = append(n.children, r.convert(item))
		}
	case *ast.MappingNode:
		r.mapping(n, from.Values)
	case *ast.MappingValueNode:
		r.mapping(n, []*ast.MappingValueNode{from})
	case *ast.LiteralNode:
		r.scalar(n, from.Value.Value)
	default:
		r.scalar(n, from.GetToken().Value)
	}
	return n
}

func (r *reader) mapping(n *Node, pairs []*ast.MappingValueNode) {
	n.kind = mapping
	var merged []*Node
	for _, pair := range pairs {
		key, value := r.convert(pair.Key), r.convert(pair.Value)
		switch first := n.index(key.text); {
		case pair.Key.IsMergeKey() && value.kind == list:
			merged = append(merged, value.children...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.kind != scalar || len(key.unset) > 0:
			r.errs.Add(key.Position, "this key is not plain text; put it in quotes, and set any variable in it")
		case first >= 0:
			r.errs.Add(key.Position, "duplicate name %q, first on line %d", key.text, n.keys[first].Line)
		default:
			n.add(Name{key.Position, key.text}, value)
		}
	}
	if len(n.keys) > 0 {
		n.Position = n.keys[0].Position
	}
	for _, m := range merged {
		if m.kind != mapping {
			r.errs.Add(m.Position, "<< merges keys and values, not %s", m.kind)
		}
		for i, key := range m.keys {
			if n.index(key.Text) < 0 {
				n.add(key, m.children[i])
			}
		}
	}
}

var variable = regexp.MustCompile(`\$?\$\{\w+\}`)

// scalar fills in variables after parsing, so that a value cannot change the file's structure.
func (r *reader) scalar(n *Node, text string) {
	n.kind, n.text = scalar, text
	if r.inline {
		return
	}
	n.text = variable.ReplaceAllStringFunc(text, func(use string) string {
		if strings.HasPrefix(use, "$$") {
			return use[1:]
		}
		value, ok := os.LookupEnv(use[2 : len(use)-1])
		if !ok {
			n.unset = append(n.unset, use)
		}
		return value
	})
}
