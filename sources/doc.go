// Package sources holds the built-in origins of frames, one to a file.
// Importing it registers them with package graph.
package sources
