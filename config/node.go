package config

import (
	"slices"
	"strconv"
	"strings"
)

// Node is a YAML value that remembers where it was written. A nil Node is an absent one.
type Node struct {
	Position
	kind nodeKind
	// text is a scalar as it was written, so that a password of digits keeps its zeros.
	text string
	// unset lists the variables in text that the environment lacks.
	unset []string
	// hashed marks a null whose line goes on with "#" and no space.
	hashed bool
	// children holds a list's items or a mapping's values.
	children []*Node
	keys     []Name
}

type nodeKind string

const (
	null    nodeKind = "nothing"
	scalar  nodeKind = "a single value"
	list    nodeKind = "a list"
	mapping nodeKind = "keys and values"
)

// Name is a word in a pipeline, and its place.
type Name struct {
	Position
	Text string
}

// Nest returns the mapping that gives value to a dotted key.
func Nest(key string, value *Node) *Node {
	for _, k := range slices.Backward(strings.Split(key, ".")) {
		value = &Node{Position: value.Position, kind: mapping, keys: []Name{{value.Position, k}}, children: []*Node{value}}
	}
	return value
}

func (n *Node) absent() bool { return n == nil || n.kind == null }

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.keys, func(k Name) bool { return k.Text == key })
}

func (n *Node) add(key Name, value *Node) {
	n.keys, n.children = append(n.keys, key), append(n.children, value)
}

// cut returns a key's value and the rest of the mapping. It leaves n alone,
// which an alias may share.
func (n *Node) cut(key string) (value, rest *Node) {
	i := n.index(key)
	if i < 0 {
		return nil, n
	}
	rest = new(*n)
	rest.keys = slices.Delete(slices.Clone(n.keys), i, i+1)
	rest.children = slices.Delete(slices.Clone(n.children), i, i+1)
	return n.children[i], rest
}

// find follows a dotted path as far as it leads, and returns how much of it is left.
func (n *Node) find(path string) (at Position, left int) {
	at, left = n.Position, len(path)
	for i, child := range n.children {
		key := strconv.Itoa(i)
		if n.kind == mapping {
			key = n.keys[i].Text
		}
		// Keys may hold dots themselves, so the path cannot simply be split.
		if rest, ok := strings.CutPrefix(path+".", key+"."); ok {
			if p, l := child.find(strings.TrimSuffix(rest, ".")); l < left {
				at, left = p, l
			}
		}
	}
	return at, left
}
