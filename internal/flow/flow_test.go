package flow

import (
	"encoding/binary"
	"image"
	"image/draw"
	_ "image/png"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/simd"
)

const width, height = 320, 240

// paint draws waves of many lengths and directions, with each pixel taken from the place that it moved from.
func paint(moved func(x, y float64) (dx, dy float64), light float64) []byte {
	pix := make([]byte, width*height)
	for i := range pix {
		x, y := float64(i%width), float64(i/width)
		dx, dy := moved(x, y)
		x, y = x-dx, y-dy
		grey := 120 + light
		for k, wave := 0.0, 1.0; k < 10; k, wave = k+1, wave*1.3 {
			sin, cos := math.Sincos(2 * k)
			grey += 11 * math.Sin((x*cos+y*sin)/(2*wave)+k)
		}
		pix[i] = byte(grey)
	}
	return pix
}

func still(_, _ float64) (dx, dy float64) { return 0, 0 }

func patch(x, y float64) (dx, dy float64) {
	if x >= 96 && x < 176 && y >= 64 && y < 160 {
		return 5, -3
	}
	return 0, 0
}

func estimate(e *Estimator, w *Workspace, from, to []byte) *Field {
	e.Show(from)
	e.Advance()
	e.Show(to)
	return e.Estimate(w, 1)
}

// wholeFrame skips no tile, not even those too flat to seem changed.
func wholeFrame(e *Estimator, w *Workspace, to []byte) *Field {
	e.Show(to)
	for i := range e.tiles.active {
		e.tiles.active[i] = true
	}
	return e.Estimate(w, 1)
}

func TestFindsAMovingPatchAndSkipsTheRest(t *testing.T) {
	f := estimate(NewEstimator(width, height), NewWorkspace(width, height), paint(still, 0), paint(patch, 6))
	if u, v := simd.Sample(f.U, f.V, 68, 56); math.Hypot(float64(u)-2.5, float64(v)+1.5) > 0.1 {
		t.Errorf("the patch moves by %g, %g, want 2.5, -1.5", u, v)
	}
	for _, r := range f.Areas {
		if !r.In(image.Rect(40, 24, 96, 88)) {
			t.Errorf("area %v is more than a tile from the patch", r)
		}
	}
	if f.Camera != (Camera{}) {
		t.Errorf("the camera moves by %v", f.Camera)
	}
}

func TestAChangeOfLightIsNoMotionAndLeavesNoOldFlow(t *testing.T) {
	e, w := NewEstimator(width, height), NewWorkspace(width, height)
	estimate(e, w, paint(still, 0), paint(patch, 0))
	f := estimate(e, w, paint(still, 0), paint(still, 20))
	if u, v := simd.Sample(f.U, f.V, 68, 56); len(f.Areas) > 0 || len(f.Stale) == 0 || u != 0 || v != 0 {
		t.Errorf("areas %v, stale %v, flow %g, %g", f.Areas, f.Stale, u, v)
	}
}

func TestTakesOutAPanAndAZoom(t *testing.T) {
	camera := func(x, y float64) (dx, dy float64) { return 7 + (x-width/2)/100, -2 + (y-height/2)/100 }
	f := estimate(NewEstimator(width, height), NewWorkspace(width, height), paint(still, 0), paint(camera, 0))
	if u, v := f.Camera.At(0, 0); math.Hypot(float64(u)-3.5, float64(v)+1) > 0.1 {
		t.Errorf("the camera moves by %g, %g, want 3.5, -1", u, v)
	}
	for _, p := range []image.Point{{20, 20}, {80, 60}, {135, 100}} {
		if u, v := simd.Sample(f.U, f.V, float32(p.X), float32(p.Y)); math.Hypot(float64(u), float64(v)) > 0.15 {
			t.Errorf("flow %g, %g is left at %v", u, v, p)
		}
	}
}

// middlebury returns a pair of frames and their true flow, all cropped to whole tiles.
func middlebury(t testing.TB, name string) (from, to *image.Gray, truth func(x, y int) (u, v float64)) {
	t.Helper()
	if os.Getenv("STREAMREC_DATA") == "" {
		t.Skip("STREAMREC_DATA is not set")
	}
	dir := filepath.Join(os.Getenv("STREAMREC_DATA"), "flow", name)
	read := func(name string) *image.Gray {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		picture, _, err := image.Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		grey := image.NewGray(image.Rectangle{Max: picture.Bounds().Size().Div(Unit).Mul(Unit)})
		draw.Draw(grey, grey.Rect, picture, image.Point{}, draw.Src)
		return grey
	}
	flo, err := os.ReadFile(filepath.Join(dir, "flow10.flo"))
	if err != nil {
		t.Fatal(err)
	}
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(flo[4*i:]) }
	return read("frame10.png"), read("frame11.png"), func(x, y int) (u, v float64) {
		i := 3 + 2*(y*int(word(1))+x)
		return float64(math.Float32frombits(word(i))), float64(math.Float32frombits(word(i + 1)))
	}
}

func TestEndPointErrorIsNoWorseThanFarnebäcks(t *testing.T) {
	const farnebäck = 1.38 // pixels, from OpenCV on the same four pairs
	var mean float64
	for _, name := range []string{"Hydrangea", "RubberWhale", "Urban2", "Venus"} {
		from, to, truth := middlebury(t, name)
		e := NewEstimator(from.Rect.Dx(), from.Rect.Dy())
		e.Raw = true
		e.Show(from.Pix)
		e.Advance()
		f := wholeFrame(e, NewWorkspace(from.Rect.Dx(), from.Rect.Dy()), to.Pix)
		var sum, known float64
		for i := range from.Pix {
			x, y := i%from.Stride, i/from.Stride
			if trueU, trueV := truth(x, y); math.Abs(trueU) < 1e9 {
				u, v := simd.Sample(f.U, f.V, (float32(x)-0.5)/2, (float32(y)-0.5)/2)
				sum, known = sum+math.Hypot(2*float64(u)-trueU, 2*float64(v)-trueV), known+1
			}
		}
		t.Logf("%s: %.2f px", name, sum/known)
		mean += sum / known / 4
	}
	if t.Logf("mean: %.2f px", mean); mean > farnebäck {
		t.Errorf("the mean end-point error is %.2f px", mean)
	}
}

func BenchmarkWholeFrameAgainstFarnebäck(b *testing.B) {
	cvtest.Install(b)
	helper, err := cv.Start()
	if err != nil {
		b.Fatal(err)
	}
	defer helper.Close()
	frames := [2][]byte{paint(still, 0), paint(func(_, _ float64) (dx, dy float64) { return 3, 2 }, 0)}
	picture := func(i int) cv.Picture { return cv.Picture{Width: width, Height: height, Pix: frames[i]} }
	e, w := NewEstimator(width, height), NewWorkspace(width, height)
	e.Raw = true
	estimate(e, w, frames[0], frames[1])
	const batch = 20
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		for i := range batch {
			e.Advance()
			wholeFrame(e, w, frames[i%2])
		}
		ours += time.Since(start) / batch
		spent, err := helper.TimeBaseline(b.Context(), picture(0), picture(1))
		if err != nil {
			b.Fatal(err)
		}
		theirs += spent
	}
	b.ReportMetric(float64(ours.Microseconds())/float64(b.N), "µs/frame")
	b.ReportMetric(float64(theirs)/float64(ours), "×Farnebäck")
}
