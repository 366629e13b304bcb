// Package stages registers the built-in stages, one to a file.
package stages
