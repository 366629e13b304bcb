package schema

import (
	"reflect"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/streamrec/streamrec/stream"
)

// Event describes the JSON of a stream.Event. It allows for fields and reasons that later versions add.
func Event() *jsonschema.Schema {
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true, Mapper: func(t reflect.Type) *schema {
		if t == reflect.TypeFor[stream.EventType]() {
			return enum([]string{string(stream.EventStart), string(stream.EventUpdate), string(stream.EventEnd)})
		}
		return nil
	}}
	s := r.Reflect(stream.Event{})
	s.Title, s.Description = "streamrec event", "One message about a detected action. docs/events.md explains the fields."
	for f := range reflect.TypeFor[stream.Event]().Fields() {
		// The reflector takes a pointer for what it points to.
		if key := f.Tag.Get("json"); f.Type == reflect.TypeFor[*time.Time]() {
			s.Properties.Set(key, anyOf(s.Properties.Value(key), &schema{Type: "null"}))
		}
	}
	return s
}
