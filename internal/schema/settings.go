package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/streamrec/streamrec/config"
)

type schema = jsonschema.Schema

func ref(name string) *schema { return &schema{Ref: "#/$defs/" + name} }

func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }

func closedObject() *schema {
	return &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
}

// orNull allows for a key that is written without a value, and so keeps its default.
func orNull(s *schema) *schema {
	return &schema{If: &schema{Type: "null"}, Else: s}
}

// scalars defines the kinds of single value. A pipeline reads each from its text, whatever YAML takes that for.
func scalars() jsonschema.Definitions {
	file := closedObject()
	file.Properties.Set("file", ref("text"))
	file.Required = []string{"file"}
	return jsonschema.Definitions{
		"variable": {Type: "string", Pattern: `\$\{\w+\}`},
		"text":     anyOf(&schema{Type: "string"}, &schema{Type: "number"}, &schema{Type: "boolean"}),
		"secret":   anyOf(ref("text"), file),
		"boolean":  anyOf(&schema{Type: "boolean"}, &schema{Enum: []any{"yes", "no", "on", "off"}}, ref("variable")),
		"duration": anyOf(&schema{Type: "string", Pattern: `^(0|([0-9.]+ *(ns|us|µs|ms|s|m|h) *)+)$`}, &schema{Const: 0}, ref("variable")),
	}
}

// ofStruct describes a struct of settings, whose values are its defaults.
func ofStruct(v reflect.Value) *schema {
	s := closedObject()
	for _, f := range config.Fields(v) {
		property := orNull(ofValue(f.Value, f))
		if property.Description = f.Doc; !f.Value.IsZero() && f.Value.Kind() != reflect.Struct {
			property.Default = f.JSON()
		}
		s.Properties.Set(f.Key, property)
		if f.Required {
			s.Required = append(s.Required, f.Key)
		}
	}
	return s
}

// ofValue describes v, which is f or lies within it.
func ofValue(v reflect.Value, f config.Field) *schema {
	t := v.Type()
	inner := func() *schema { return ofValue(reflect.Zero(t.Elem()), f) }
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[config.Secret](), t == reflect.TypeFor[config.URL]():
		return ref("secret")
	case t == reflect.TypeFor[time.Duration]():
		return ref("duration")
	case len(f.Enum) > 0 && kind == reflect.String:
		return anyOf(enum(f.Enum), ref("variable"))
	case kind == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return ref("text")
	case kind == reflect.Bool:
		return ref("boolean")
	case kind == reflect.Pointer:
		return inner()
	case kind == reflect.Struct:
		return ofStruct(v)
	case kind == reflect.Map:
		return &schema{Type: "object", AdditionalProperties: orNull(inner())}
	case kind == reflect.Array:
		return &schema{Type: "array", Items: inner(), MinItems: new(uint64(t.Len())), MaxItems: new(uint64(t.Len()))}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.String:
		return anyOf(&schema{Type: "array", Items: inner()}, inner())
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: inner()}
	}
	number := &schema{Type: "integer", Minimum: json.Number(f.Min), Maximum: json.Number(f.Max)}
	if v.CanFloat() {
		number.Type = "number"
	}
	return anyOf(number, ref("variable"))
}

func enum(words []string) *schema {
	s := &schema{Type: "string"}
	for _, word := range words {
		s.Enum = append(s.Enum, word)
	}
	return s
}
