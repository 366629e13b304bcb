// Package graph turns a pipeline file into running go-streams chains, one for
// each camera, that feed shared sinks.
//
// A component is declared once, as a [Source], [Stage] or [Sink], and given to
// [Register]. Package config describes the tags on its settings.
//
// # Ownership
//
// Edges carry pointers, and a value is not changed once it has been emitted.
// For pooled values, those that embed stream.Lease, there are three rules:
//
//   - An input is lent until Process or Write returns. To keep it, Retain it.
//   - emit and Lane.Push take references of their own. To pass an input on, emit it.
//   - Release what you made or retained. Forgetting to only makes garbage.
package graph
