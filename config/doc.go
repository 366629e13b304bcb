// Package config reads pipeline files, and reports every mistake in one with
// its line and column.
//
// # Settings
//
// A component's settings are a struct, whose tags drive parsing, checks and the
// reference page:
//
//	type settings struct {
//		Hop    time.Duration `yaml:"hop" doc:"Time between windows." min:"50ms" is:"feature"`
//		Method string        `yaml:"method" doc:"How to flip." enum:"flow,none"`
//		URL    config.URL    `yaml:"url" doc:"The camera's address." is:"required"`
//	}
//
// The tags are:
//
//   - yaml: the key, or ",inline" on a struct whose keys sit beside the others.
//   - doc: one or two sentences for the reference page.
//   - min, max: inclusive bounds on a number or duration, or on those in a list.
//   - enum: the allowed strings.
//   - is: "required", or "feature" for a top-level setting that shapes features,
//     which a model records and a lane takes from its model.
//
// A field is a bool, number, string, time.Duration, [Secret], [URL], [Path], an
// encoding.TextUnmarshaler, or a struct, pointer, slice, array or string-keyed
// map of these. Where settings are given in layers, such as a stage's and then
// a camera's, structs and maps merge key by key, and lists are replaced. A
// pointer is nil unless given.
package config
