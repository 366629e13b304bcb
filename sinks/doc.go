// Package sinks registers the built-in destinations of events, one to a file.
package sinks
