package video_test

import (
	"bytes"
	"testing"

	"github.com/streamrec/streamrec/internal/video"
)

func TestSeveralCoresGiveTheFramesOfOne(t *testing.T) {
	const encode = "-c:v libx264 -preset ultrafast -qp 30 -bf 2 -g 20 -slices 3 -pix_fmt yuv420p"
	clean := generate(t, "clean.ts", "testsrc2=s=640x360:r=30:d=3", encode)
	data := contents(t, clean)
	video.ThreadFrom(t, int64(len(data)/2))
	const packet = 188
	hole := len(data) * 2 / 3 / packet * packet

	for _, c := range []struct {
		name, path     string
		atFirst, atEnd bool
	}{
		{"clean", clean, true, true},
		{"no times for B-frames", convert(t, "a.avi", "-c copy", "-i", clean), true, true},
		{"packets lost", writeFile(t, "a.ts", data[:hole], data[hole+10*packet:]), true, false},
		{"a slice lost in silence", writeFile(t, "a.h264", withoutLateSlice(t, contents(t, convert(t, "a.h264", "-c copy", "-i", clean)))), true, false},
		{"short", convert(t, "a.ts", "-c copy -t 0.5", "-i", clean), false, false},
		{"small pictures", generate(t, "a.avi", "testsrc2=s=320x240:r=30:d=2", "-c:v rawvideo"), false, false},
	} {
		want, wantFaults := readAll(t, c.path, small)
		r, err := video.Open(t.Context(), c.path, video.Options{Height: small.Height, Cores: 8})
		if err != nil {
			t.Fatal(err)
		}
		atFirst := r.Threaded()
		expectFrames(t, c.name, r, want, wantFaults)
		if atFirst != c.atFirst || r.Threaded() != c.atEnd {
			t.Errorf("%s: threads at first %v and at the end %v, want %v and %v", c.name, atFirst, r.Threaded(), c.atFirst, c.atEnd)
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	}
}

// withoutLateSlice drops the last slice of the last key frame from H.264 in Annex B form.
func withoutLateSlice(t *testing.T, h264 []byte) []byte {
	startCode := []byte{0, 0, 1}
	units := bytes.Split(h264, startCode)
	for i := len(units) - 1; i > 0; i-- {
		if units[i][0]&0x1f == 5 {
			return bytes.Join(append(units[:i], units[i+1:]...), startCode)
		}
	}
	t.Fatal("no key frame")
	return nil
}
