package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// decoder fills structs from Nodes. Unlike the YAML library's, it goes on after a mistake.
type decoder struct {
	Settings
	errs *Errors
	// rejected holds the keys with mistakes.
	rejected map[string]bool
}

func newDecoder(s Settings, errs *Errors) *decoder {
	return &decoder{Settings: s, errs: errs, rejected: map[string]bool{}}
}

func (d *decoder) fail(at Position, path, format string, args ...any) {
	d.rejected[path] = true
	d.add(d.errs, at, strings.TrimSpace(path+" "+fmt.Sprintf(format, args...)))
}

func (d *decoder) expect(n *Node, kind nodeKind, path string) bool {
	if n.kind != kind {
		d.fail(n.Position, path, "takes %s, not %s", kind, n.kind)
	}
	return n.kind == kind
}

// decode lays n over v, which is field or lies within it.
func (d *decoder) decode(v reflect.Value, n *Node, path string, field Field) {
	if n.absent() {
		if n != nil && n.hashed && v.Type() == reflect.TypeFor[Secret]() {
			d.fail(n.Position, path, `is empty, since "#" starts a comment; put it in quotes`)
		}
		return
	}
	switch kind := v.Kind(); {
	case isText(v):
		d.decodeScalar(v, n, path, field)
	case kind == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		d.decode(fresh.Elem(), n, path, field)
		v.Set(fresh)
	case kind == reflect.Struct:
		d.decodeStruct(v, n, path)
	case kind == reflect.Map:
		d.decodeMap(v, n, path, field)
	case kind == reflect.Slice, kind == reflect.Array:
		d.decodeList(v, n, path, field)
	default:
		d.decodeScalar(v, n, path, field)
	}
}

func (d *decoder) decodeStruct(v reflect.Value, n *Node, path string, otherKeys ...string) {
	if !d.expect(n, mapping, path) {
		return
	}
	fields := Fields(v)
	var known []string
	for _, f := range fields {
		known = append(known, f.Key)
	}
	for i, key := range n.keys {
		if at := slices.Index(known, key.Text); at >= 0 {
			d.decode(fields[at].Value, n.children[i], join(path, key.Text), fields[at])
			continue
		}
		if path == "" && len(otherKeys) == 0 {
			otherKeys = []string{"type", "from"}
		}
		// A missing space makes "password:secret" one key.
		word, _, glued := strings.Cut(key.Text, ":")
		hint := Suggest(word, slices.Concat(known, otherKeys))
		if glued {
			hint = `; put a space after ":"`
		} else if _, err := strconv.Atoi(word); err == nil {
			hint = "; write a number with a decimal point, not a comma"
		}
		d.fail(key.Position, "", "unknown key %q%s", join(path, word), hint)
	}
}

func (d *decoder) decodeMap(v reflect.Value, n *Node, path string, field Field) {
	if !d.expect(n, mapping, path) {
		return
	}
	fresh := reflect.MakeMap(v.Type())
	for key, value := range v.Seq2() {
		fresh.SetMapIndex(key, value)
	}
	for i, name := range n.keys {
		key, value := reflect.ValueOf(name.Text).Convert(v.Type().Key()), reflect.New(v.Type().Elem()).Elem()
		if old := fresh.MapIndex(key); old.IsValid() {
			value.Set(old)
		}
		d.decode(value, n.children[i], join(path, name.Text), field)
		fresh.SetMapIndex(key, value)
	}
	v.Set(fresh)
}

func (d *decoder) decodeList(v reflect.Value, n *Node, path string, field Field) {
	if n.kind == scalar && v.Type().Elem().Kind() == reflect.String {
		n = &Node{Position: n.Position, kind: list, children: []*Node{n}}
	}
	if !d.expect(n, list, path) {
		return
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(n.children), len(n.children)))
	} else if v.Len() != len(n.children) {
		d.fail(n.Position, path, "takes %d items, not %d", v.Len(), len(n.children))
		return
	}
	for i, item := range n.children {
		key := join(path, strconv.Itoa(i))
		if item.absent() {
			d.fail(item.Position, key, "is empty")
		}
		d.decode(v.Index(i), item, key, field)
	}
}
