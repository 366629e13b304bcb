package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (d *decoder) decodeScalar(v reflect.Value, n *Node, path string, field Field) {
	if t := v.Type(); n.kind == mapping && (t == reflect.TypeFor[Secret]() || t == reflect.TypeFor[URL]()) {
		d.decodeSecretFile(v, n, path)
		return
	}
	if !d.expect(n, scalar, path) {
		return
	}
	for _, use := range n.unset {
		d.fail(n.Position, path, "uses %s, which is not set", use)
	}
	if len(n.unset) > 0 {
		return
	}
	text := n.text
	if v.Type() == reflect.TypeFor[Path]() {
		text = n.Resolve(text)
	}
	switch err := parse(v, text); {
	case err != nil:
		d.fail(n.Position, path, "%v", err)
	case len(field.Enum) > 0 && !slices.Contains(field.Enum, text):
		d.fail(n.Position, path, "cannot be %q%s", text, Suggest(text, field.Enum))
	case compare(v, field.Min) < 0:
		d.fail(n.Position, path, "must be at least %s, not %s", field.Min, text)
	case compare(v, field.Max) > 0:
		d.fail(n.Position, path, "must be at most %s, not %s", field.Max, text)
	}
}

var blankLines = regexp.MustCompile(`[\r\n]\s*$`)

func (d *decoder) decodeSecretFile(v reflect.Value, n *Node, path string) {
	var from struct {
		File Path `yaml:"file"`
	}
	// Any other key may be a password in braces, so it is not quoted.
	if len(n.keys) == 1 && n.keys[0].Text == "file" {
		d.decodeStruct(reflect.ValueOf(&from).Elem(), n, path)
	}
	if from.File == "" {
		d.fail(n.Position, path, "takes text, or {file: PATH}")
		return
	}
	text, err := ReadFile(string(from.File))
	switch text = blankLines.ReplaceAllString(text, ""); {
	case err != nil:
		d.fail(n.Position, path, "cannot be read: %v", err)
	case text == "":
		d.fail(n.Position, path, "cannot be read: %s is empty", from.File)
	case strings.Contains(text, "\x00"):
		d.fail(n.Position, path, "cannot be read: %s is not UTF-8 text", from.File)
	default:
		// Windows's echo adds a space, but a password may end in one too.
		if text != strings.TrimSpace(text) {
			slog.Warn("a secret starts or ends with a space, which counts as part of it", "at", n.String(), "file", from.File)
		}
		v.SetString(text)
	}
}

// Resolve makes a path that was written at p relative to its pipeline file's folder.
func (p Position) Resolve(path string) string {
	if path == "" || p.Line == 0 || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.File), path)
}

// isText says whether v's type reads itself from a single value.
func isText(v reflect.Value) bool {
	return reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

var days = regexp.MustCompile(`(?i)\d *d`)

// parse sets v from text. Its error continues a sentence that starts with the key.
func parse(v reflect.Value, text string) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		if err := u.UnmarshalText([]byte(text)); err != nil {
			return fmt.Errorf("is not valid: %w", err)
		}
		return nil
	}
	var want string
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		if b, ok := booleans[strings.ToLower(text)]; ok {
			v.SetBool(b)
			return nil
		}
		want = "true or false"
	case v.Type() == reflect.TypeFor[time.Duration]():
		if t, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil {
			v.SetInt(int64(t))
			return nil
		}
		if want = "a duration such as 500ms, 1.5s or 5m"; days.MatchString(text) {
			want += " (a day is 24h)"
		}
	case v.CanInt():
		if i, err := strconv.ParseInt(text, 10, v.Type().Bits()); err == nil {
			v.SetInt(i)
			return nil
		}
		want = "a whole number"
	case v.CanUint():
		if u, err := strconv.ParseUint(text, 10, v.Type().Bits()); err == nil {
			v.SetUint(u)
			return nil
		}
		want = "a whole number from 0"
	case v.CanFloat():
		if f, err := strconv.ParseFloat(text, v.Type().Bits()); err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) {
			v.SetFloat(f)
			return nil
		}
		want = "a number such as 0.5"
	default:
		return errors.New("is declared as a " + v.Type().String() + ", which no setting can be")
	}
	return fmt.Errorf("must be %s, not %q", want, text)
}

// compare orders a number against a bound from its tag. It is 0 if there is none.
func compare(v reflect.Value, bound string) int {
	if bound == "" {
		return 0
	}
	b := reflect.New(v.Type()).Elem()
	if err := parse(b, bound); err != nil {
		panic("config: a min or max tag " + err.Error())
	}
	float := reflect.TypeFor[float64]()
	return cmp.Compare(v.Convert(float).Float(), b.Convert(float).Float())
}
