package config

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// Settings is what a pipeline says about one component, in layers.
type Settings struct {
	// Owner starts each message, as in `stage "fisher"`.
	Owner string
	// At is the place for a mistake that no key accounts for.
	At Position
	// Layers run from the most general to the most particular, and may be nil.
	Layers []*Node
}

// Overlay lays the layers over the struct that dst points to. It changes no map
// or slice that the struct held.
func (s Settings) Overlay(dst any, errs *Errors) { s.overlay(dst, errs) }

// Decode is Overlay, after which required keys must have values. It says
// whether the settings were free of mistakes.
func (s Settings) Decode(dst any, errs *Errors) bool {
	d := s.overlay(dst, errs)
	d.require(reflect.ValueOf(dst), "")
	return len(d.rejected) == 0
}

func (s Settings) overlay(dst any, errs *Errors) *decoder {
	d := newDecoder(s, errs)
	for _, layer := range s.Layers {
		d.decode(reflect.ValueOf(dst).Elem(), layer, "", Field{})
	}
	return d
}

// Report records err, which may be nil or joined, with each [KeyError] at its key.
func (s Settings) Report(err error, errs *Errors) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			s.Report(err, errs)
		}
	} else if e, ok := errors.AsType[*KeyError](err); ok {
		s.add(errs, s.Locate(e.Key), err.Error())
	} else if err != nil {
		s.add(errs, s.At, err.Error())
	}
}

// Locate returns the place of the value that a dotted key ends up with, or of
// the nearest thing to it that was written.
func (s Settings) Locate(key string) Position {
	at, least := s.At, len(key)-1
	for _, layer := range s.Layers {
		if layer == nil {
			continue
		}
		if p, left := layer.find(key); left <= least {
			at, least = p, left
		}
	}
	return at
}

func (s Settings) add(errs *Errors, at Position, message string) {
	if s.Owner != "" {
		message = s.Owner + ": " + message
	}
	errs.Add(at, "%s", message)
}

// require reports the required keys in v that have no value.
func (d *decoder) require(v reflect.Value, path string) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for _, f := range Fields(v) {
			key := join(path, f.Key)
			if f.Required && f.Value.IsZero() && !d.rejected[key] {
				d.fail(d.Locate(key), key, "is required")
			}
			d.require(f.Value, key)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			d.require(value, join(path, fmt.Sprint(key)))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			d.require(v.Index(i), join(path, strconv.Itoa(i)))
		}
	}
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
