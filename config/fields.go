package config

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Field is one key of a settings struct, as its tags describe it.
type Field struct {
	Key, Doc          string
	Min, Max          string
	Enum              []string
	Required, Feature bool
	Value             reflect.Value
}

// Fields lists the keys of a struct, or of the struct that a pointer leads to.
func Fields(v reflect.Value) []Field {
	var fields []Field
	for f, value := range reflect.Indirect(v).Fields() {
		key, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if option == "inline" {
			fields = append(fields, Fields(value)...)
		}
		if key == "" || key == "-" {
			continue
		}
		is := strings.Split(f.Tag.Get("is"), ",")
		fields = append(fields, Field{
			Key: key, Doc: f.Tag.Get("doc"), Min: f.Tag.Get("min"), Max: f.Tag.Get("max"),
			Enum:     strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			Required: slices.Contains(is, "required"), Feature: slices.Contains(is, "feature"),
			Value: value,
		})
	}
	return fields
}

// JSON returns the field's value as a pipeline would give it, with secrets hidden.
func (f Field) JSON() json.RawMessage {
	text, err := json.Marshal(plain(f.Value))
	if err != nil {
		panic("config: setting " + f.Key + ": " + err.Error())
	}
	return text
}

// plain rewrites a value in the keys and units of a pipeline, for encoding/json.
func plain(v reflect.Value) any {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return nil
		}
		return plain(v.Elem())
	}
	switch value := v.Interface().(type) {
	case time.Duration:
		return value.String()
	case encoding.TextMarshaler:
		return value
	}
	keyed := map[string]any{}
	switch v.Kind() {
	case reflect.Struct:
		for _, f := range Fields(v) {
			keyed[f.Key] = plain(f.Value)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			keyed[key.String()] = plain(value)
		}
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	default:
		return v.Interface()
	}
	return keyed
}
