package config

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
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
	lines   []string
	anchors map[string]anchor
	// values counts those read so far, with aliases expanded.
	values int
}

// anchor is a named value, and the number of values that it holds.
type anchor struct {
	node   *Node
	values int
}

// quotation is the end of a syntax error that repeats the value.
var quotation = regexp.MustCompile(`: ".*`)

// read returns nil if text is not YAML, or is over a limit.
func (r *reader) read(text string) *Node {
	file := r.parse(text)
	if file == nil {
		return nil
	}
	r.anchors = map[string]anchor{}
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
	if r.values > maxValues {
		return nil
	}
	return root
}

func (r *reader) parse(text string) *ast.File {
	text, err := normalise(text)
	if err != nil {
		r.errs.Add(r.place(1, 1), "%v", err)
		return nil
	}
	if bad := strings.IndexAny(text, "\x00"+string(utf8.RuneError)); bad >= 0 {
		column := utf8.RuneCountInString(text[strings.LastIndexByte(text[:bad], '\n')+1:bad]) + 1
		r.errs.Add(r.place(strings.Count(text[:bad], "\n")+1, column), "this is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	if countMarks(text) > maxMarks {
		r.errs.Add(r.place(1, 1), "over the limit of %d line ends and punctuation marks", maxMarks)
		return nil
	}
	r.lines = strings.Split(text, "\n")
	tokens := lexer.Tokenize(text)
	if !r.checkShape(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		at, message := r.place(1, 1), "the syntax is wrong"
		// The library's own text quotes the lines around, which may hold passwords.
		if e, ok := errors.AsType[yaml.Error](err); ok {
			at, message = r.at(e.GetToken()), quotation.ReplaceAllString(e.GetMessage(), "")
		}
		if advice := advise(syntaxSlips, r.line(at)); advice != "" {
			message += "; " + advice
		}
		r.errs.Add(at, "not valid YAML: %s", message)
		return nil
	}
	return file
}

func (r *reader) line(at Position) string { return r.lines[min(max(at.Line, 1), len(r.lines))-1] }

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
	r.count(1, n.Position)
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		before := r.values
		if n = r.convert(from.Value); n.absent() {
			r.errs.Add(r.at(from.Start), `this anchor has no value; put text that starts with "&" in quotes`)
		}
		r.anchors[from.Name.GetToken().Value] = anchor{n, r.values - before}
	case *ast.AliasNode:
		if target, ok := r.anchors[from.Value.GetToken().Value]; ok {
			if r.count(target.values, n.Position); r.values > maxValues {
				return n
			}
			return target.node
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
		t := from.GetToken()
		if advice := advise(pasteSlips, t.Value); advice != "" && t.Type == token.StringType && !r.inline {
			r.errs.Add(n.Position, "%s", advice)
		}
		r.scalar(n, t.Value)
	}
	return n
}

func (r *reader) count(values int, at Position) {
	if r.values > maxValues {
		return
	}
	if r.values += values; r.values > maxValues {
		r.errs.Add(at, "with its aliases written out, this is over the limit of %d values", maxValues)
	}
}

// hashed finds a value that YAML took for a comment.
var hashed = regexp.MustCompile(`:\s+#\S`)

func (r *reader) mapping(n *Node, pairs []*ast.MappingValueNode) {
	n.kind = mapping
	var merged []*Node
	seen := map[string]Position{}
	for _, pair := range pairs {
		key, value := r.convert(pair.Key), r.convert(pair.Value)
		switch first, repeated := seen[key.text]; {
		case pair.Key.IsMergeKey() && value.kind == list:
			merged = append(merged, value.children...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.kind != scalar || len(key.unset) > 0:
			r.errs.Add(key.Position, "this key is not plain text; put it in quotes, and set any variable in it")
		case repeated:
			r.errs.Add(key.Position, "duplicate name %q, first on line %d", key.text, first.Line)
		default:
			if _, empty := pair.Value.(*ast.NullNode); empty && !pair.IsFlowStyle {
				value.hashed = hashed.MatchString(r.line(key.Position))
			}
			n.add(Name{key.Position, key.text}, value)
			seen[key.text] = key.Position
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
			if _, repeated := seen[key.Text]; !repeated {
				n.add(key, m.children[i])
				seen[key.Text] = key.Position
			}
		}
	}
}

// variable also matches the shell's ${NAME:-default}, which would otherwise pass for text.
var variable = regexp.MustCompile(`\$?\$\{\w+(:[-?][^{}]*)?\}`)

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
		if name, _, hasDefault := strings.Cut(use, ":"); hasDefault {
			r.errs.Add(n.Position, "a variable takes no default; write %s}, and set it", name)
			return name + "}"
		}
		value, ok := os.LookupEnv(use[2 : len(use)-1])
		if !ok {
			n.unset = append(n.unset, use)
		}
		return value
	})
}
