package video

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Grey is the Codec of pictures that are not compressed: a Packet holds a frame's pixels.
const Grey Codec = "rawvideo"

// clipNiceness lets the cameras go first.
const clipNiceness = 15

// Clip is a stretch of one camera's pictures. The first is a key frame.
type Clip struct {
	Codec Codec
	// Width and Height are needed for Grey alone.
	Width, Height int
	Packets       []Packet
	// Cover, if not nil, is stretched over every picture.
	Cover image.Image
}

// MP4 returns the clip as silent H.264, which every browser plays. It copies the packets where it can.
func (c Clip) MP4(ctx context.Context) ([]byte, error) {
	return inFolder(func(dir string) ([]byte, error) {
		args := strings.Fields("-protocol_whitelist pipe -f ivf -c:v " + string(c.Codec) + " -i pipe:0")
		switch {
		case c.Cover != nil:
			var cover bytes.Buffer
			path := filepath.Join(dir, "cover.png")
			if err := errors.Join(png.Encode(&cover, c.Cover), os.WriteFile(path, cover.Bytes(), 0o600)); err != nil {
				return nil, err
			}
			args = append(args, "-f", "png_pipe", "-i", "file:"+path)
			args = append(args, encoding("[0:v]"+fitFilter+"[fit];[1:v][fit]scale2ref=flags=area[cover][under];[under][cover]overlay")...)
		case c.Codec == H264 && c.inOrder():
			args = append(args, "-c:v", "copy")
		default:
			args = append(args, encoding(fitFilter)...)
		}
		// The packets go through a pipe, so that what the cover hides never reaches a disk.
		stdin, feed, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		fed := make(chan struct{})
		go func() {
			defer close(fed)
			defer feed.Close()
			c.writeIVF(feed)
		}()
		defer func() { <-fed }()
		return writeMP4(ctx, dir, args, stdin)
	})
}

// inOrder says that there are no B-frames, whose decoding times the packets lack.
func (c Clip) inOrder() bool {
	for i := 1; i < len(c.Packets); i++ {
		if c.Packets[i].Clock <= c.Packets[i-1].Clock {
			return false
		}
	}
	return true
}

func (c Clip) writeIVF(to *os.File) {
	header := ivfHeader()
	var chroma []byte
	if c.Codec == Grey {
		// As the luma of a colour picture, the pixels are coded with no change of range.
		copy(header[8:], "I420")
		binary.LittleEndian.PutUint16(header[12:], uint16(c.Width))
		binary.LittleEndian.PutUint16(header[14:], uint16(c.Height))
		chroma = bytes.Repeat([]byte{128}, 2*((c.Width+1)/2)*((c.Height+1)/2))
	}
	// A write fails only once ffmpeg has gone, and then its exit says why.
	w := bufio.NewWriter(to)
	defer w.Flush()
	_, _ = w.Write(header)
	var buf []byte
	for _, p := range c.Packets {
		buf = appendIVFFrame(buf[:0], p.Clock-c.Packets[0].Clock, p.Data, chroma)
		_, _ = w.Write(buf)
	}
}

// Convert returns a video file in the form of Clip.MP4.
func Convert(ctx context.Context, path string) ([]byte, error) {
	return inFolder(func(dir string) ([]byte, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		return writeMP4(ctx, dir, append([]string{"-protocol_whitelist", "file", "-i", fileURL(0)}, encoding("[0:V:0]"+fitFilter)...), file)
	})
}

// fitFilter bounds the cost of encoding, and gives the even sizes that H.264 needs.
const fitFilter = "scale=w='2*trunc(min(ih,720)*dar/2)':h='2*trunc(min(ih,720)/2)',setsar=1"

func encoding(filters string) []string {
	return append([]string{"-filter_complex", filters + ",format=yuv420p"},
		strings.Fields("-fps_mode vfr -enc_time_base 1/90000 -c:v libx264 -preset veryfast -crf 20 -bf 0 -threads 1")...)
}

func inFolder(work func(dir string) ([]byte, error)) ([]byte, error) {
	dir, err := os.MkdirTemp("", "streamrec-clip-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

// writeMP4 runs ffmpeg, and closes stdin. The output is a file because its index moves to the front at the end.
func writeMP4(ctx context.Context, dir string, args []string, stdin *os.File) ([]byte, error) {
	path := filepath.Join(dir, "clip.mp4")
	c, err := startChild(ctx, slices.Concat(
		strings.Fields(fmt.Sprint("-nostdin -nostats -v error -filter_complex_threads 1 -threads 1 -max_pixels ", MaxPixels)),
		args,
		strings.Fields("-an -sn -dn -map_metadata -1 -map_chapters -1 -movflags +faststart"), []string{"file:" + path},
	), descriptors{stdin: stdin})
	if err = errors.Join(err, stdin.Close()); err != nil {
		return nil, err
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, c.pid, clipNiceness) // it may be nicer already, or gone
	if err := c.wait(); err != nil {
		return nil, cmp.Or(context.Cause(ctx), c.complaints.explain(fmt.Errorf("ffmpeg could not write the clip (%w)", err)))
	}
	return os.ReadFile(path)
}
