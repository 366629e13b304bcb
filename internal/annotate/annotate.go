// Package annotate writes a video file with what a pipeline saw in it drawn on top.
//
// It decodes the file a second time, in colour, and stays some way behind the
// stages, since they report a trajectory only once it has ended.
package annotate

import (
	"context"
	"errors"
	"image"
	"io"
	"math"
	"os"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

const (
	// Height is that of the video that is written, in pixels.
	Height = 480
	// Rate is its frames a second.
	Rate = 30
	// lag is the longest trajectory and the longest hop together.
	lag = 10 * time.Second
)

// Preset makes a pipeline's stages keep what is drawn. It changes no result.
var Preset = map[string]string{"trajectories.paths": "true"}

// Annotator follows a pipeline whose only source is one file.
type Annotator struct {
	ctx     context.Context
	out     *os.File
	reader  *video.ColourReader
	writer  *video.Writer // nil until the first picture has given the size
	painter *painter
	marks   marks
	// read is the offset of the last picture. skipped is the length of the gaps before it, which are left out.
	read, skipped time.Duration
	written       int
	ended         bool
}

// New taps p, which reads input and has yet to start. The caller runs it, and then calls Finish, and Close in any case.
func New(ctx context.Context, p *graph.Pipeline, input string, out *os.File) (*Annotator, error) {
	setup, err := p.Setup(p.Names(graph.KindSource)[0])
	if err != nil {
		return nil, err
	}
	a := &Annotator{ctx: ctx, out: out}
	if a.painter, err = newPainter(stages.DrawingOf(setup.Settings)); err != nil {
		return nil, err
	}
	if a.reader, err = video.OpenColour(ctx, input, video.Options{Height: Height, Rate: Rate}); err != nil {
		return nil, err
	}
	graph.Tap(p, a.marks.addTracks)
	graph.Tap(p, a.marks.addParts)
	graph.Tap(p, a.marks.addEvent)
	graph.Tap(p, func(s *stream.Scores) error {
		a.marks.windows = append(a.marks.windows, s)
		if err := a.advance(s.Offset - lag); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return a, nil
}

// advance writes the pictures up to an offset.
func (a *Annotator) advance(until time.Duration) error {
	for !a.ended && a.read < until {
		picture, stamp, err := a.reader.Read()
		if a.ended = err != nil; errors.Is(err, io.EOF) {
			return a.writer.Write(a.painter.canvas)
		}
		if err == nil {
			err = a.show(picture, stamp)
		}
		if err != nil {
			a.ended = true
			return err
		}
	}
	return nil
}

// show holds the last picture until this one is due, and then paints this one.
func (a *Annotator) show(picture *image.RGBA, stamp stream.Stamp) (err error) {
	if a.writer == nil {
		if a.writer, err = video.NewWriter(a.ctx, a.out, picture.Rect.Size(), Rate); err != nil {
			return err
		}
	}
	a.skipped += max(stamp.Offset-a.read-video.MaxStep, 0)
	a.read = stamp.Offset
	for due := int((a.read-a.skipped).Seconds()*Rate + 0.5); a.written < due; a.written++ {
		if err := a.writer.Write(a.painter.canvas); err != nil {
			return err
		}
	}
	a.marks.moveTo(a.read)
	a.painter.paint(picture, &a.marks)
	return nil
}

// Finish writes the rest of the video.
func (a *Annotator) Finish() error {
	if err := a.advance(math.MaxInt64); err != nil {
		return err
	}
	return a.writer.Close()
}

// Close stops the decoder and the encoder.
func (a *Annotator) Close() {
	_ = a.reader.Close() // only a pipe that was read
	if a.writer != nil {
		_ = a.writer.Close() // Finish has reported it, or the video is abandoned
	}
}
