package video_test

import (
	"context"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func newDecoder(t *testing.T, e testcam.Encoding) (*video.Decoder, []video.Packet) {
	t.Helper()
	clip, err := testcam.Encode(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	d, err := video.NewDecoder(ctx, clip.Codec, small)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d, clip.Packets
}

// decode writes one packet and waits for its frame.
func decode(t *testing.T, d *video.Decoder, p video.Packet) *stream.Frame {
	t.Helper()
	before := time.Now()
	if got := d.Write(p, false); got != video.Queued {
		t.Fatalf("the packet at %v has outcome %v", p.Clock, got)
	}
	after, f := time.Now(), new(stream.Frame)
	if err := d.Read(f); err != nil {
		t.Fatalf("the packet at %v: %v", p.Clock, err)
	}
	if f.Time.Before(before) || f.Time.After(after) {
		t.Errorf("the frame at %v does not have its packet's time", p.Clock)
	}
	return f
}

func TestAFrameNeedsNoLaterPacket(t *testing.T) {
	t.Parallel()
	for _, codec := range []video.Codec{video.H264, video.H265, video.MJPEG} {
		t.Run(string(codec), func(t *testing.T) {
			d, packets := newDecoder(t, testcam.Encoding{Codec: codec})
			for _, p := range packets {
				if f := decode(t, d, p); (f.Offset-p.Clock).Abs() > time.Microsecond || f.Break != "" || f.Width != 80 {
					t.Fatalf("the packet at %v gives %+v, %d wide", p.Clock, f.Stamp, f.Width)
				}
			}
		})
	}
}

func TestDecodingStartsAndResumesAtKeyFrames(t *testing.T) {
	t.Parallel()
	d, packets := newDecoder(t, testcam.Encoding{KeyEvery: 5})
	expect := func(i int, skip bool, want video.Outcome) {
		t.Helper()
		if got := d.Write(packets[i], skip); got != want {
			t.Fatalf("packet %d has outcome %v, want %v", i, got, want)
		}
	}
	expect(4, false, video.Skipped)
	decode(t, d, packets[5])
	expect(6, true, video.Shed)
	expect(7, false, video.Shed)
	expect(10, true, video.Shed)
	if f := decode(t, d, packets[15]); f.Break != stream.Shed {
		t.Errorf("the frame after shedding has break %q", f.Break)
	}
	if f := decode(t, d, packets[16]); f.Break != stream.Continuous {
		t.Errorf("the next has break %q", f.Break)
	}
}

func TestACameraClockThatGoesBackIsAGap(t *testing.T) {
	t.Parallel()
	d, packets := newDecoder(t, testcam.Encoding{})
	var last time.Duration
	for i, p := range packets {
		want := stream.Continuous
		if i == 10 {
			want = stream.Gap
		}
		if i >= 10 {
			p.Clock -= 5 * time.Hour
		}
		f := decode(t, d, p)
		if f.Break != want || i > 0 && f.Offset <= last {
			t.Errorf("frame %d has %+v after offset %v", i, f.Stamp, last)
		}
		last = f.Offset
	}
}

func TestWriteShedsWhenNobodyReads(t *testing.T) {
	t.Parallel()
	d, packets := newDecoder(t, testcam.Encoding{})
	for i := range 10000 {
		p := packets[i%len(packets)]
		p.Clock = time.Duration(i) * time.Second / 15
		if d.Write(p, false) == video.Shed {
			return
		}
	}
	t.Error("the decoder's queue has no bound")
}
