package config

import (
	"reflect"
	"strings"
)

// Setting is one row of the reference.
type Setting struct {
	// Key is dotted, with NAME for a map's keys and N for a list's places.
	Key string
	// Default is YAML, or empty for none.
	Default string
	// Doc ends with the rules from the field's other tags.
	Doc string
}

// Describe lists the settings of a struct, with its values as their defaults.
func Describe(v reflect.Value) []Setting { return describe(v, "") }

func describe(v reflect.Value, path string) []Setting {
	if isText(v) {
		return nil
	}
	var settings []Setting
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v = reflect.New(v.Type().Elem())
		}
		return describe(v.Elem(), path)
	case reflect.Map:
		return describe(reflect.Zero(v.Type().Elem()), join(path, "NAME"))
	case reflect.Slice, reflect.Array:
		return describe(reflect.Zero(v.Type().Elem()), join(path, "N"))
	case reflect.Struct:
		for _, f := range Fields(v) {
			s := Setting{Key: join(path, f.Key), Doc: f.Doc + f.rules()}
			inner := describe(f.Value, s.Key)
			if text := string(f.JSON()); len(inner) == 0 && text != "null" && text != "[]" && text != "{}" {
				s.Default = strings.Trim(text, `"`)
			}
			settings = append(append(settings, s), inner...)
		}
	}
	return settings
}

func (f Field) rules() string {
	var text string
	switch {
	case len(f.Enum) > 0:
		text = " One of " + strings.Join(f.Enum, ", ") + "."
	case f.Min != "" && f.Max != "":
		text = " From " + f.Min + " to " + f.Max + "."
	case f.Min != "":
		text = " At least " + f.Min + "."
	case f.Max != "":
		text = " At most " + f.Max + "."
	}
	if f.Required {
		text += " Required."
	}
	if f.Feature {
		text += " Set by the model."
	}
	return text
}
