package video

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"strings"
)

// Writer encodes colour pictures of one size as H.264 in MP4, at a constant rate.
type Writer struct {
	child *child
	feed  *os.File
}

// NewWriter starts to fill a regular file. The size must be even. Encoding is abandoned when ctx ends.
func NewWriter(ctx context.Context, to *os.File, size image.Point, rate int) (*Writer, error) {
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// As a file and not a pipe, the output can be sought in to write its index.
	c, err := startChild(ctx, strings.Fields(fmt.Sprintf("-nostdin -nostats -v error -y -f rawvideo -pix_fmt rgba -s %dx%d -r %d -i pipe:0 "+
		"-c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart -f mp4 file:/dev/stdout", size.X, size.Y, rate)),
		descriptors{stdin: stdin, stdout: to})
	if err = errors.Join(err, stdin.Close()); err != nil {
		return nil, errors.Join(err, feed.Close())
	}
	return &Writer{c, feed}, nil
}

// Write adds a picture.
func (w *Writer) Write(picture *image.RGBA) error {
	if _, err := w.feed.Write(picture.Pix); err != nil {
		return w.explain(errors.Join(w.child.wait(), err))
	}
	return nil
}

// Close finishes the video, and waits until the encoder has gone.
func (w *Writer) Close() error {
	_ = w.feed.Close() // a pipe has nothing to flush
	// Some versions of ffmpeg exit with 0 when the disk fills under the index.
	if err := w.child.wait(); err != nil || w.child.complaints.first() != "" {
		return w.explain(err)
	}
	return nil
}

func (w *Writer) explain(err error) error {
	if message := w.child.complaints.first(); message != "" {
		err = errors.New(message)
	}
	return fmt.Errorf("ffmpeg could not write the video: %w", err)
}
