package scene

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/stream"
)

const width, height = 320, 240

// picture gives the grey level at a place, in the frame with the given number.
type picture func(frame int, x, y float64) float64

// room is an endless wall of panels, different for each seed.
func room(seed uint64, x, y float64) float64 {
	random := rand.NewPCG(seed, uint64(int(x+1000)/47<<16+int(y+1000)/37))
	return 40 + float64(random.Uint64()%160)
}

// film yields the thumbnails of a picture, at 15 frames a second.
func film(p picture, frames int, each func(frame int, t *Thumbnail, offset time.Duration)) {
	var t Thumbnail
	pix := make([]byte, width*height)
	for frame := range frames {
		// The thumbnail reads only these rows.
		for y := 2; y < height; y += 5 {
			for x := range width {
				pix[y*width+x] = byte(min(max(p(frame, float64(x), float64(y)), 0), 255))
			}
		}
		t.Sample(pix, width, height)
		each(frame, &t, time.Duration(frame)*time.Second/15)
	}
}

func TestOnlyAChangeOfTheWholePictureIsACut(t *testing.T) {
	noise := rand.New(rand.NewPCG(1, 1))
	after := func(frame int) float64 { return float64(min(frame/10, 1)) }
	for name, c := range map[string]struct {
		picture
		cuts []int
	}{
		"another view": {func(n int, x, y float64) float64 { return room(uint64(after(n)), x, y) }, []int{10}},
		"light switch": {func(n int, x, y float64) float64 { return room(0, x, y) + 70*after(n) }, []int{10}},
		"flicker":      {func(n int, x, y float64) float64 { return room(0, x, y) + float64(n%2*25) }, nil},
		"noise":        {func(_ int, x, y float64) float64 { return room(0, x, y) + 20*noise.NormFloat64() }, nil},
		"sudden pan":   {func(n int, x, y float64) float64 { return room(0, x+45*float64(max(n-5, 0)), y) }, nil},
		"shake": {func(n int, x, y float64) float64 {
			return room(0, x+12*math.Sin(2*float64(n)), y+12*math.Cos(3*float64(n)))
		}, nil},
		"someone passes the lens": {func(n int, x, y float64) float64 {
			if at := x - 70*float64(n-8); at < 0 && at > -400 {
				return room(7, at/3, y/3) / 2
			}
			return room(0, x, y)
		}, nil},
	} {
		var (
			cuts Cuts
			got  []int
		)
		film(c.picture, 20, func(frame int, now *Thumbnail, _ time.Duration) {
			if cuts.Next(now) {
				got = append(got, frame)
			}
		})
		if !slices.Equal(got, c.cuts) {
			t.Errorf("%s: cuts at %v, want %v", name, got, c.cuts)
		}
	}
}

func TestStuckAndBlankPictures(t *testing.T) {
	noise := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		picture
		stuck, blank bool
	}{
		"one picture":           {func(_ int, x, y float64) float64 { return room(0, x, y) }, true, false},
		"still, with keyframes": {func(n int, x, y float64) float64 { return room(0, x, y) + float64(int(x+y)*(n/15)%2) }, false, false},
		"dark room":             {func(_ int, x, y float64) float64 { return room(0, x, y)/8 + 5*noise.NormFloat64() }, false, false},
		"cloth":                 {func(_ int, x, _ float64) float64 { return 30 + x/20 + 6*noise.NormFloat64() }, false, true},
		"black, with a clock": {func(n int, x, y float64) float64 {
			if x < 110 && y < 18 {
				return float64((int(x) + n) % 3 * 120)
			}
			return 16
		}, false, true},
	} {
		var (
			health       Health
			stuck, blank time.Duration
		)
		film(c.picture, 44, func(_ int, now *Thumbnail, offset time.Duration) { stuck, blank = health.Next(now, offset) })
		if stuck > 2*time.Second != c.stuck || blank > 2*time.Second != c.blank {
			t.Errorf("%s: stuck for %v and blank for %v", name, stuck, blank)
		}
	}
}

func TestMaskPaintsItsPolygonsAndNothingElse(t *testing.T) {
	pix := make([]byte, 8*4)
	NewMask([]stream.Polygon{{{0.5, 0}, {1, 0}, {1, 1}}, {{0, 0.5}, {0.25, 0.5}, {0.25, 1}, {0, 1}}}, 8, 4).Paint(pix)
	want := "....####" + ".....###" + "##....##" + "##.....#"
	for i, v := range pix {
		if v == maskLevel != (want[i] == '#') {
			t.Errorf("pixel %d, %d is %d", i%8, i/8, v)
		}
	}
}

func BenchmarkSample(b *testing.B) {
	pix := make([]byte, 320*240)
	var t Thumbnail
	for b.Loop() {
		t.Sample(pix, 320, 240)
	}
}
