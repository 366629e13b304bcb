package synthetic

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/streamrec/streamrec/internal/parallel"
)

// WriteVideo encodes the scene as H.264 with ffmpeg, in the container that path's extension names.
func (s Scene) WriteVideo(ctx context.Context, path string) error {
	width, height := s.Size()
	// One thread makes the file the same on every machine. Cameras send no B-frames.
	cmd := exec.CommandContext(ctx, "ffmpeg", "-v", "error", "-y",
		"-f", "rawvideo", "-pix_fmt", "gray", "-s", fmt.Sprintf("%dx%d", width, height), "-r", strconv.Itoa(Rate), "-i", "pipe:",
		"-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-bf", "0", "-g", strconv.Itoa(2*Rate), "-threads", "1",
		"-pix_fmt", "yuv420p", "file:"+path)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("writing %s needs ffmpeg: %w", path, err)
	}
	for _, pix := range s.Frames() {
		if _, err := stdin.Write(pix); err != nil {
			break // ffmpeg has ended, and Wait says why.
		}
	}
	_ = stdin.Close()
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("writing %s: ffmpeg: %w: %s", path, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// WriteSet fills dir with a subfolder of perLabel clips for each of the labels,
// or of Labels if none is given. Different seeds give different clips.
func WriteSet(ctx context.Context, dir string, perLabel int, seed uint64, labels ...string) error {
	if len(labels) == 0 {
		labels = Labels
	}
	return parallel.Each(ctx, len(labels)*perLabel, func(i int) error {
		label := labels[i/perLabel]
		if err := os.MkdirAll(filepath.Join(dir, label), 0o750); err != nil {
			return err
		}
		return Clip(label, seed<<32+uint64(i)).WriteVideo(ctx, filepath.Join(dir, label, fmt.Sprintf("%03d.mp4", i%perLabel)))
	})
}
