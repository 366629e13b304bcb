// Package streamrec builds pipelines from the built-in components and the
// default pipeline. Package graph runs them, and takes components of your own.
package streamrec

import (
	_ "embed"
	"errors"
	"io/fs"
	"strings"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	_ "github.com/streamrec/streamrec/sinks"   // registers the built-in sinks
	_ "github.com/streamrec/streamrec/sources" // and sources
	_ "github.com/streamrec/streamrec/stages"  // and stages
)

// DefaultPipeline is the text of pipeline.yaml. It supplies the sources, stages
// or sinks of a pipeline that has no such section.
//
//go:embed pipeline.yaml
var DefaultPipeline string

// Load reads and checks a pipeline file, or the default pipeline if path is
// empty. Mistakes, and a file that cannot be read, come back as config.Errors.
func Load(path string, options graph.Options) (*graph.Pipeline, error) {
	options.Base = DefaultPipeline
	if path == "" {
		return graph.Parse(graph.BaseName, "", options)
	}
	text, err := config.ReadFile(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if strings.TrimSpace(text) == "" {
		// More likely a failed save than a wish to watch none of the site's cameras.
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, config.Errors{{Position: config.Position{File: path}, Message: err.Error()}}
	}
	return graph.Parse(path, text, options)
}

// Parse is Load for a pipeline's text. Relative paths in it start at the working directory.
func Parse(text string, options graph.Options) (*graph.Pipeline, error) {
	options.Base = DefaultPipeline
	return graph.Parse("pipeline.yaml", text, options)
}
