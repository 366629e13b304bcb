package video

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// Reader yields the frames of one video. It is not safe for concurrent use.
type Reader struct {
	ctx    context.Context
	name   string // starts each error, unless empty
	height int
	depth  int // bytes in a pixel
	start  time.Duration
	child  *child
	pipe   io.Closer
	nut    nutReader
	// threads is nil while there is one.
	threads *threads

	stamp    int64
	timeline Timeline
	frames   int
	resizes  int
	cutShort bool
}

// start runs ffmpeg on stdin, with the arguments of its input and output. It takes over both ends of the output pipe.
func start(ctx context.Context, o Options, input, output []string, stdin *os.File, from io.ReadCloser, to *os.File) (*Reader, error) {
	files := descriptors{stdin: stdin, stdout: to}
	if o.threads != nil {
		files.stderr = o.threads.log
	}
	c, err := startChild(ctx, slices.Concat(o.general(), input, output), files)
	if err = errors.Join(err, to.Close()); err != nil {
		return nil, errors.Join(err, from.Close())
	}
	return newReader(ctx, o, c, from), nil
}

// newReader takes over what a child writes, or has written.
func newReader(ctx context.Context, o Options, c *child, from io.ReadCloser) *Reader {
	depth := 1
	if o.colour {
		depth = colourDepth
	}
	// The buffer only serves headers: pixels bypass it on their way to the frame.
	nut := nutReader{r: bufio.NewReaderSize(from, nutMaxPacket)}
	return &Reader{ctx: ctx, height: o.Height, depth: depth, start: o.Start, child: c, pipe: from, nut: nut, threads: o.threads}
}

// Read fills in the next frame's size, pixels, Offset and Break, reusing f.Pix
// if it is large enough. It returns io.EOF after the last frame; a video with
// no frame at all is an error.
func (r *Reader) Read(f *stream.Frame) error {
	if r.threads != nil {
		return r.readThreaded(f)
	}
	return r.read(f)
}

func (r *Reader) read(f *stream.Frame) error {
	stamp, size, err := r.nut.next()
	if err != nil {
		return r.finish(err)
	}
	f.Width, f.Height = int(size)/(r.height*r.depth), r.height
	if f.Width <= 0 || f.Width > maxWidth(r.height) || f.Width*f.Height*r.depth != int(size) {
		return r.finish(errNUT)
	}
	f.Pix = slices.Grow(f.Pix[:0], int(size))[:size]
	if err := r.nut.read(f.Pix); err != nil {
		return r.finish(err)
	}

	r.stamp += (stamp - r.stamp) << (64 - stampBits) >> (64 - stampBits)
	f.Offset, f.Break = r.timeline.Place(r.clock())
	if stamp&1 == 1 && r.frames > 0 {
		r.resizes++
		f.Break = stream.Resized
	}
	r.frames++
	return nil
}

// clock is the last frame's time as the video states it.
func (r *Reader) clock() time.Duration { return time.Duration(r.stamp>>1) * time.Microsecond }

// finish explains why the output stopped with err.
func (r *Reader) finish(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		exit := r.child.wait()
		switch {
		case r.ctx.Err() != nil:
			return context.Cause(r.ctx)
		case r.frames == 0 && r.start > 0 && r.child.complaints.first() == "":
			err = fmt.Errorf("%w: start %v is after the video's end", ErrNoFrames, r.start)
		case r.frames == 0:
			err = r.child.complaints.explain(ErrNoFrames)
		case exit != nil:
			err = r.child.complaints.explain(fmt.Errorf("ffmpeg stopped (%w)", exit))
		default:
			return io.EOF
		}
	}
	if r.name != "" {
		err = fmt.Errorf("%s: %w", r.name, err)
	}
	return err
}

// Frames is the number of frames read so far.
func (r *Reader) Frames() int { return r.frames }

// Faults says in one line what was wrong with the video so far, or returns "" if nothing was.
func (r *Reader) Faults() string {
	var faults []string
	note := func(count int, what string) {
		switch {
		case count == 1:
			faults = append(faults, "1 "+what)
		case count > 1:
			faults = append(faults, fmt.Sprintf("%d %ss", count, what))
		}
	}
	note(r.timeline.Gaps, "gap")
	note(r.timeline.Jumps, "clock jump")
	note(r.resizes, "size change")
	if r.cutShort {
		faults = append(faults, "the file is cut short")
	}
	if message := r.child.complaints.first(); message != "" {
		faults = append(faults, "damaged or missing data ("+message+")")
	}
	return strings.Join(faults, ", ")
}

// Close stops the decoder and waits until it has gone.
func (r *Reader) Close() error {
	r.child.kill()
	<-r.child.exited
	return errors.Join(r.pipe.Close(), r.threads.close())
}
