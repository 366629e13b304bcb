package video

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// Excerpt is a stretch of a file, as in Options.
type Excerpt struct {
	Path       string
	Start, End time.Duration
}

func (e Excerpt) within(o Options) Options {
	o.Start, o.End = e.Start, e.End
	return o
}

// Probe returns, for each excerpt, what would keep Open and Read from giving its first frame.
// Starting ffmpeg costs more than decoding a frame, so one process tries them all, and only if that fails does each get its own.
func Probe(ctx context.Context, excerpts []Excerpt) []error {
	faults := make([]error, len(excerpts))
	if allDecode(ctx, excerpts) {
		return faults
	}
	for i, e := range excerpts {
		r, err := Open(ctx, e.Path, e.within(Options{Height: MinHeight}))
		if err == nil {
			err = r.Read(new(stream.Frame))
			_ = r.Close() // The frame has come, or err says why not.
		}
		faults[i] = err
	}
	return faults
}

func allDecode(ctx context.Context, excerpts []Excerpt) bool {
	var files descriptors
	var inputs, outputs []string
	for i, e := range excerpts {
		file, err := os.Open(e.Path)
		if err != nil {
			return false
		}
		defer file.Close()
		inputs = append(inputs, e.within(Options{}).fileInput(files.add(file))...)
		outputs = append(outputs, "-map", fmt.Sprint(i, ":V:0"), "-frames:v", "1", "-f", "null", "-")
	}
	c, err := startChild(ctx, slices.Concat(strings.Fields("-nostdin -v quiet -filter_threads 1 -abort_on empty_output_stream"), inputs, outputs), files)
	return err == nil && c.wait() == nil
}
