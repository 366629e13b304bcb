package video_test

import (
	"bytes"
	"image"
	"image/color"
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func playClip(t *testing.T, c video.Clip) (mp4 []byte, frames []*stream.Frame) {
	t.Helper()
	mp4, err := c.MP4(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	frames, faults := readAll(t, writeFile(t, "clip.mp4", mp4), video.Options{})
	if len(frames) != len(c.Packets) || faults != "" || !bytes.Contains(mp4, []byte("avc1")) {
		t.Fatalf("got %d of %d frames, with faults %q, or no H.264", len(frames), len(c.Packets), faults)
	}
	return mp4, frames
}

func TestAClipCopiesH264UnlessItIsCovered(t *testing.T) {
	cover := image.NewPaletted(image.Rect(0, 0, 64, 36), color.Palette{color.Transparent, color.Gray{Y: 128}})
	copy(cover.Pix, bytes.Repeat([]byte{1}, len(cover.Pix)/2))
	for _, codec := range []video.Codec{video.H264, video.H265, video.MJPEG} {
		sent, err := testcam.Encode(t.Context(), testcam.Encoding{Codec: codec})
		if err != nil {
			t.Fatal(err)
		}
		clip := video.Clip{Codec: codec, Packets: sent.Packets[:15]}
		key := clip.Packets[0].Data
		mp4, plain := playClip(t, clip)
		if copied := bytes.Contains(mp4, key[len(key)-100:]); copied != (codec == video.H264) {
			t.Errorf("%s: copied is %v", codec, copied)
		}
		clip.Cover = cover
		_, covered := playClip(t, clip)
		for i, f := range covered {
			top, half := f.Pix[:f.Width*f.Height*45/100], f.Width*f.Height*55/100
			bottom := difference(&stream.Frame{Pix: f.Pix[half:]}, &stream.Frame{Pix: plain[i].Pix[half:]})
			if slices.Max(top)-slices.Min(top) > 8 || bottom > 5 {
				t.Fatalf("%s, frame %d: the covered half runs from %d to %d, and the other differs by %.1f", codec, i, slices.Min(top), slices.Max(top), bottom)
			}
		}
	}
}

func TestAGreyClipKeepsItsPixelsAndTimes(t *testing.T) {
	clip := video.Clip{Codec: video.Grey, Width: 320, Height: 240}
	for i, ms := range []int{9000, 9100, 9180, 9600} {
		clip.Packets = append(clip.Packets, video.Packet{Data: bytes.Repeat([]byte{byte(5 + 80*i)}, 320*240), Clock: time.Duration(ms) * time.Millisecond, Key: true})
	}
	_, frames := playClip(t, clip)
	for i, f := range frames {
		p := clip.Packets[i]
		if difference(f, &stream.Frame{Width: 320, Height: 240, Pix: p.Data}) > 1 || (f.Offset-p.Clock+9*time.Second).Abs() > time.Millisecond {
			t.Errorf("frame %d is %d at %v", i, f.Pix[0], f.Offset)
		}
	}
}
