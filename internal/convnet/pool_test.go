package convnet

import (
	"cmp"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/convnet/nettest"
	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

const width, height = 96, 64

// pool shows frames to nets, and describes one trajectory that stays at x.
func pool(t *testing.T, nets []Net, x float32, frames ...func(x, y int) int) (*track.Batch, error) {
	t.Helper()
	helper, err := cv.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer helper.Close()
	p, err := New(t.Context(), helper, nets, Options{Frames: len(frames), Mirrored: true})
	if err != nil {
		return nil, err
	}
	b, path := new(track.Batch), []track.Waypoint(nil)
	for n, frame := range frames {
		picture := cv.Picture{Width: width, Height: height}
		for i := range width * height {
			picture.Pix = append(picture.Pix, byte(frame(i%width, i/width)))
		}
		if b.Kinds, err = p.Show(t.Context(), picture, time.Duration(n)); err != nil {
			return nil, err
		}
		path = append(path, track.Waypoint{At: time.Duration(n), X: x, Y: 0.01})
	}
	b.Add(track.Trajectory{}, path)
	return b, p.Pool(t.Context(), b, 0)
}

func expect(t *testing.T, what string, row []float32, tolerance float32, want ...float32) {
	t.Helper()
	if got := row[describe.Width:]; !slices.EqualFunc(got, want, func(a, b float32) bool { return simd.Abs(a-b) <= tolerance }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// columns has a filter for the left column of each pair, and one for the right.
var columns = Net{Name: "n", Source: "n.onnx", Scale: 1, Layers: []string{nettest.Layer}, ONNX: nettest.Convolution(3, 2, func(filter, _, column int) float32 {
	return float32(1 - filter ^ column)
})}

func TestBothNormalisationsAndTheMirroredPass(t *testing.T) {
	cvtest.Install(t)
	stripes := func(even, odd int) func(x, y int) int {
		return func(x, _ int) int {
			if x < width/2 {
				return []int{200, 100}[x%2]
			}
			return []int{even, odd}[x%2]
		}
	}
	b, err := pool(t, []Net{columns}, 0.4, stripes(20, 80), stripes(60, 20))
	if err != nil {
		t.Fatal(err)
	}
	if names := b.Kinds.Names(); !slices.Equal(names[len(describe.Kinds):], []string{"n1_st", "n1_ch"}) {
		t.Errorf("the descriptors are %v", names)
	}
	expect(t, "plain", b.Descriptors, 1e-5, 40.0/200, 50.0/100, (0.25+1)/2, (1+1.0/3)/2)
	expect(t, "mirrored", b.Mirrored, 1e-5, 50.0/100, 40.0/200, (1+1.0/3)/2, (0.25+1)/2)

	halved := columns
	halved.Size = image.Pt(width/2, height/2)
	if b, err = pool(t, []Net{halved}, 0.4, stripes(20, 80)); err != nil {
		t.Fatal(err)
	}
	expect(t, "with the stripes blended", b.Descriptors, 1e-5, 50.0/150, 50.0/150, 1, 1)
}

// ripples moves right by 2 pixels and down by 1 in each frame.
func ripples(n int) func(x, y int) int {
	return func(x, y int) int {
		x, y = x-2*n+32, y-n+32
		return 8 * (max(x%16, 16-x%16) + max(y%14, 14-y%14))
	}
}

func TestTheTemporalNetSeesFlow(t *testing.T) {
	cvtest.Install(t)
	newest := Net{Name: "n", Temporal: true, Mean: 127.5, Scale: 1, Layers: columns.Layers, ONNX: nettest.Convolution(20, 2, func(filter, input, _ int) float32 {
		return map[bool]float32{true: 1}[input == 18+filter]
	})}
	b, err := pool(t, []Net{newest}, 0, ripples(0), ripples(1), ripples(2), ripples(3))
	if err != nil {
		t.Fatal(err)
	}
	// The first of the four frames has no flow.
	expect(t, "plain", b.Descriptors[2:], 0.1, 0.75, 0.375)
	expect(t, "mirrored", b.Mirrored[2:], 0.1, -0.75, 0.375)
}

func TestNetsRunOnlyForATrajectoryAndGiveTheSameLate(t *testing.T) {
	cvtest.Install(t)
	helper, err := cv.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer helper.Close()
	oldest := Net{Name: "n", Temporal: true, Scale: 1, Layers: columns.Layers, ONNX: nettest.Convolution(20, 2, func(filter, input, _ int) float32 {
		return map[bool]float32{true: 1}[input == filter]
	})}
	const frames, recent = 20, 3
	run := func(early bool) (row []float32, mapped int) {
		p, err := New(t.Context(), helper, []Net{oldest}, Options{Frames: recent})
		b := new(track.Batch)
		for n := 0; n < frames && err == nil; n++ {
			picture := cv.Picture{Width: width, Height: height}
			for i := range width * height {
				picture.Pix = append(picture.Pix, byte(ripples(n*n%7)(i%width, i/width)))
			}
			if b.Kinds, err = p.Show(t.Context(), picture, time.Duration(n)); err == nil && early {
				err = p.Foresee(t.Context())
			}
		}
		b.Add(track.Trajectory{}, []track.Waypoint{{At: frames - recent}})
		if err := cmp.Or(err, p.Pool(t.Context(), b, 0)); err != nil {
			t.Fatal(err)
		}
		return b.Descriptors, len(slices.DeleteFunc(p.history, func(m *moment) bool { return !m.mapped }))
	}
	want, _ := run(true)
	if got, mapped := run(false); mapped != recent || !slices.Equal(got, want) {
		t.Errorf("%d frames mapped for %v; want %d for %v", mapped, got[describe.Width:], recent, want[describe.Width:])
	}
}

func TestBadNetsAreErrors(t *testing.T) {
	cvtest.Install(t)
	for want, change := range map[string]func(*Net){
		`n.onnx: it has no layer "pool5"; its layers are `: func(n *Net) { n.Layers = []string{"pool5"} },
		"n.onnx: it holds no ONNX network":                 func(n *Net) { n.ONNX = nil },
		"n.onnx: streamrec-cv stopped":                     func(n *Net) { n.ONNX = n.ONNX[:len(n.ONNX)/2] },
		"n.onnx: on 20 channels of 96×64: ":                func(n *Net) { n.Temporal = true },
		`n.onnx: layer "map": it gives numbers that`:       func(n *Net) { n.Scale = 1e38 },
	} {
		net := columns
		change(&net)
		if _, err := pool(t, []Net{net}, 0, ripples(0)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSqueezeNet(t *testing.T) {
	data := os.Getenv("STREAMREC_DATA")
	if data == "" {
		t.Skip("STREAMREC_DATA is not set")
	}
	cvtest.Install(t)
	var nets []Net
	for _, name := range []string{"spatial", "temporal"} {
		onnx, err := os.ReadFile(filepath.Join(data, "nets", name+".onnx"))
		if err != nil {
			t.Fatal(err)
		}
		nets = append(nets, Net{Name: name, ONNX: onnx, Temporal: name == "temporal", Scale: 1, Layers: []string{"onnx_node_output_0!fire5/concat_1", "fire7/concat_1"}})
	}
	b, err := pool(t, nets, 0, ripples(0), ripples(1))
	if err != nil {
		t.Fatal(err)
	}
	for i, kind := range b.Kinds[len(describe.Kinds):] {
		if top := slices.Max(kind.Of(b.Descriptors)); kind.Size != []int{256, 384}[i/2%2] || top < 0.1 || top > 1.001 {
			t.Errorf("%s has %d elements, up to %g", kind.Name, kind.Size, top)
		}
	}
}
