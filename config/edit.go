package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

var plainWord = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// Quote writes text as a YAML key or value that a pipeline reads back unchanged.
func Quote(text string) string {
	if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(variable.ReplaceAllStringFunc(text, func(use string) string { return "$" + use }))
}

// SetNumber returns a pipeline's text with a number under the nested keys. It
// edits the text and not its syntax tree, so that comments and layout stay.
func SetNumber(text string, number float32, keys ...string) (string, error) {
	text, err := normalise(text)
	if err != nil {
		return "", err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return "", errors.New("not valid YAML") // the library's text may quote a password
	}
	var root ast.Node
	for _, doc := range file.Docs {
		if _, ok := doc.Body.(*ast.MappingNode); ok {
			root = doc.Body
		}
	}
	e := editor{strings.Split(strings.TrimSuffix(text, "\n"), "\n"), fmt.Sprint(number)}
	if root == nil {
		e.lines = append(e.lines, e.block(0, keys)...)
	} else {
		e.set(root.(*ast.MappingNode), keys, len(e.lines))
	}
	text = strings.TrimLeft(strings.Join(e.lines, "\n"), "\n") + "\n"

	var errs Errors
	n := (&reader{errs: &errs}).read(text)
	for _, key := range keys {
		if n != nil {
			n, _ = n.cut(key)
		}
	}
	if len(errs) > 0 || n == nil || n.text != e.value {
		return "", fmt.Errorf("set %s to %s yourself: anchors or the layout are in the way", strings.Join(keys, "."), e.value)
	}
	return text, nil
}

type editor struct {
	lines []string
	value string
}

// set changes nothing that other keys may share through an anchor. A key that a
// block mapping lacks goes in after line end.
func (e *editor) set(m *ast.MappingNode, keys []string, end int) {
	i := slices.IndexFunc(m.Values, func(pair *ast.MappingValueNode) bool { return pair.Key.GetToken().Value == keys[0] })
	switch {
	case i >= 0:
	case slices.ContainsFunc(m.Values, func(pair *ast.MappingValueNode) bool { return pair.Key.IsMergeKey() }):
		return // a new key would hide all that the merge brings under it
	case m.IsFlowStyle:
		e.splice(m.Start, "{", "{"+e.flow(keys)+strings.Repeat(", ", min(len(m.Values), 1)))
		return
	default:
		e.lines = slices.Insert(e.lines, end, e.block(m.Values[0].Key.GetToken().Position.Column-1, keys)...)
		return
	}
	key := m.Values[i].Key.GetToken().Position
	switch value := m.Values[i].Value.(type) {
	case *ast.MappingNode:
		if len(keys) > 1 {
			e.set(value, keys[1:], key.Line)
		}
	case *ast.NullNode:
		if m.IsFlowStyle || len(keys) == 1 {
			e.splice(m.Values[i].Start, ":", ": "+e.nest(keys[1:]))
		} else {
			e.lines = slices.Insert(e.lines, key.Line, e.block(key.Column+1, keys[1:])...)
		}
	case *ast.FloatNode, *ast.IntegerNode:
		e.splice(value.GetToken(), value.GetToken().Value, e.value)
	}
}

// splice replaces the text old at a token, whose column the library gives only roughly.
func (e *editor) splice(t *token.Token, old, with string) {
	line := []rune(e.lines[t.Position.Line-1])
	from := min(max(t.Position.Column-1, 0), len(line))
	e.lines[t.Position.Line-1] = string(line[:from]) + strings.Replace(string(line[from:]), old, with, 1)
}

func (e *editor) flow(keys []string) string { return Quote(keys[0]) + ": " + e.nest(keys[1:]) }

func (e *editor) nest(keys []string) string {
	if len(keys) == 0 {
		return e.value
	}
	return "{" + e.flow(keys) + "}"
}

// block writes the last two keys on one line, and each before them on its own.
func (e *editor) block(indent int, keys []string) []string {
	margin := strings.Repeat(" ", indent)
	if len(keys) <= 2 {
		return []string{margin + e.flow(keys)}
	}
	return append([]string{margin + Quote(keys[0]) + ":"}, e.block(indent+2, keys[1:])...)
}
