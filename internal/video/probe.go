package video

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// Excerpt is a file from some time on.
type Excerpt struct {
	Path  string
	Start time.Duration
}

// Probe returns, for each excerpt, what would keep Open and Read from giving its first frame.
// Starting ffmpeg costs more than decoding a frame, so one process tries them all, and only if that fails does each get its own.
func Probe(ctx context.Context, excerpts []Excerpt) []error {
	faults := make([]error, len(excerpts))
	if allDecode(ctx, excerpts) {
		return faults
	}
	for i, e := range excerpts {
		r, err := Open(ctx, e.Path, Options{Height: MinHeight, Start: e.Start})
		if err == nil {
			err = r.Read(new(stream.Frame))
			_ = r.Close() // The frame has come, or err says why not.
		}
		faults[i] = err
	}
	return faults
}

func allDecode(ctx context.Context, excerpts []Excerpt) bool {
	const firstExtraFD = 3
	var files []*os.File
	var inputs, outputs []string
	for i, e := range excerpts {
		file, err := os.Open(e.Path)
		if err != nil {
			return false
		}
		defer file.Close()
		files = append(files, file)
		inputs = append(inputs, "-protocol_whitelist", "file", "-threads", "1", "-max_pixels", strconv.Itoa(MaxPixels))
		if e.Start > 0 {
			inputs = append(inputs, "-ss", fmt.Sprintf("%dus", e.Start.Microseconds()))
		}
		inputs = append(inputs, "-i", fmt.Sprint("file:/dev/fd/", firstExtraFD+i))
		outputs = append(outputs, "-map", fmt.Sprint(i, ":V:0"), "-frames:v", "1", "-f", "null", "-")
	}
	cmd := exec.CommandContext(ctx, "ffmpeg", slices.Concat(strings.Fields("-nostdin -v quiet -filter_threads 1 -abort_on empty_output_stream"), inputs, outputs)...)
	cmd.ExtraFiles = files
	return cmd.Run() == nil
}
