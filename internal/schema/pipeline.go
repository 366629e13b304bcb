// Package schema derives the JSON schemas in the schemas folder from the code that they describe.
package schema

import (
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
)

// Pipeline describes pipeline files that use the given components. Edges,
// models and rules between settings are left to "streamrec check".
func Pipeline(components []graph.Description) *jsonschema.Schema {
	root := ofStruct(reflect.ValueOf(config.DefaultSite))
	root.Version, root.Title, root.Definitions = jsonschema.Version, "streamrec pipeline", scalars()

	camera := &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: orNull(&schema{Type: "object"})}
	camera.Properties.Set("model", orNull(ref("text")))
	camera.Properties.Set("record", orNull(ref("boolean")))
	byKind := map[graph.Kind][]string{}
	for _, c := range components {
		byKind[c.Kind] = append(byKind[c.Kind], c.Type)
		s, name := ofStruct(reflect.ValueOf(c.Defaults)), string(c.Kind)+"-"+c.Type
		s.Description, root.Definitions[name] = c.Doc, s
		s.Properties.Set("type", ref("text"))
		if c.Kind != graph.KindSource {
			s.Properties.Set("from", ofValue(reflect.ValueOf([]string{}), config.Field{}))
		}
		if c.Kind == graph.KindStage {
			s.Required = nil // a model or a camera may supply them
			camera.Properties.Set(c.Type, orNull(ref(name)))
		}
	}
	for _, kind := range []graph.Kind{graph.KindSource, graph.KindStage, graph.KindSink} {
		root.Properties.Set(string(kind)+"s", orNull(section(kind, byKind[kind], root.Definitions)))
	}
	root.Properties.Set("cameras", orNull(&schema{Type: "object", AdditionalProperties: orNull(camera)}))
	return root
}

// section describes named components of one kind, each of which has a type or is named after one.
func section(kind graph.Kind, types []string, definitions jsonschema.Definitions) *schema {
	hasType := &schema{Type: "object", Required: []string{"type"}}
	typed := &schema{Type: "object", Required: hasType.Required, Properties: jsonschema.NewProperties()}
	typed.Properties.Set("type", enum(types))
	if definitions[string(kind)] = typed; kind == graph.KindSource {
		// A bare INPUT needs no type.
		hasType, definitions[string(kind)] = anyOf(hasType, &schema{Type: "string"}), &schema{If: &schema{Type: "string"}, Else: typed}
	}
	s := &schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: ref(string(kind))}
	for _, typ := range types {
		name := string(kind) + "-" + typ
		is := &schema{Required: typed.Required, Properties: jsonschema.NewProperties()}
		is.Properties.Set("type", &schema{Const: typ})
		typed.AllOf = append(typed.AllOf, &schema{If: is, Then: ref(name)})
		named := ref(name)
		if len(definitions[name].Required) == 0 {
			named = orNull(named)
		}
		s.Properties.Set(typ, &schema{Description: definitions[name].Description, If: hasType, Then: ref(string(kind)), Else: named})
	}
	return s
}
