// Package stream defines what travels on the edges of a pipeline.
//
// Every value is a pointer to one batch: a frame, or all that one hop of one
// camera produced. A value is never changed once it has been emitted, because
// several stages may read it at once. Times are media times, taken from the
// video's timestamps, and places are fractions of the frame's width and height.
package stream
