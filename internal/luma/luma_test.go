package luma_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/luma"
	"github.com/streamrec/streamrec/stream"
)

// encode returns a noisy test pattern as ffmpeg saves it. The pattern is kept
// from black and white, where averaging before and after clipping differ.
func encode(t testing.TB, size, options string) []byte {
	t.Helper()
	args := "-nostdin -v error -f lavfi -i testsrc2=s=640x480,noise=alls=20,lutyuv=y=64+val/2 -frames:v 1 -s " + size + " -c:v mjpeg " + options + " -f image2pipe -"
	data, err := exec.CommandContext(t.Context(), "ffmpeg", strings.Fields(args)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func standard(t testing.TB, data []byte) *image.Gray {
	t.Helper()
	picture, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if colour, ok := picture.(*image.YCbCr); ok {
		return &image.Gray{Pix: colour.Y, Stride: colour.YStride, Rect: colour.Rect}
	}
	return picture.(*image.Gray)
}

// worstError compares f with the means of the picture's squares.
func worstError(f *stream.Frame, want *image.Gray) (worst float64) {
	shrink := want.Rect.Dy() / f.Height
	for i, got := range f.Pix {
		var sum float64
		for j := range shrink * shrink {
			sum += float64(want.GrayAt(i%f.Width*shrink+j%shrink, i/f.Width*shrink+j/shrink).Y)
		}
		worst = max(worst, math.Abs(float64(got)-sum/float64(shrink*shrink)))
	}
	return worst
}

func samples(t testing.TB) map[string][]byte {
	all := map[string][]byte{
		"4:2:0":    encode(t, "168x120", "-pix_fmt yuvj420p"),
		"4:2:2":    encode(t, "168x120", "-pix_fmt yuvj422p -huffman default"),
		"4:4:4":    encode(t, "168x120", "-pix_fmt yuvj444p -q:v 1 -qmin 1"),
		"restarts": encode(t, "168x120", "-pix_fmt yuvj420p -threads 2 -slices 8"),
	}
	if !bytes.Contains(all["restarts"], []byte{0xff, 0xd1}) {
		t.Fatal("ffmpeg wrote no restart markers")
	}
	var grey bytes.Buffer
	if err := jpeg.Encode(&grey, standard(t, all["4:4:4"]), &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	all["grey"] = grey.Bytes()
	return all
}

func TestPixelsAreThoseOfTheStandardLibrary(t *testing.T) {
	check := func(name string, data []byte, asked, width, height int) {
		f, ok := luma.Decode(data, asked)
		if !ok || f.Width != width || f.Height != height {
			t.Fatalf("%s at height %d: ok is %v, or the size is not %d×%d", name, asked, ok, width, height)
		}
		if worst := worstError(f, standard(t, data)); worst > 1 {
			t.Errorf("%s at height %d: a pixel is off by %.1f", name, asked, worst)
		}
	}
	for name, data := range samples(t) {
		for asked, height := range map[int]int{0: 120, 240: 120, 50: 120, 60: 60, 40: 60, 30: 30, 15: 15, 2: 15} {
			check(name, data, asked, 168*height/120, height)
		}
	}
	check("odd size", encode(t, "101x75", "-pix_fmt yuvj420p"), 16, 101, 75)
}

func TestOtherKindsAndDamageAreRefused(t *testing.T) {
	whole := encode(t, "64x48", "-pix_fmt yuvj420p")
	restarts := encode(t, "64x48", "-pix_fmt yuvj420p -threads 2 -slices 2")
	oddSize := slices.Clone(whole)
	oddSize[bytes.Index(whole, []byte{0xff, 0xc4})+21] += 0x10 // the first DC symbol
	for name, data := range map[string][]byte{
		"a DC size over 11":    oddSize,
		"an end for a restart": bytes.Replace(restarts, []byte{0xff, 0xd0}, []byte{0xff, 0xd9}, 1),
		"empty":                nil,
		"cut short":            whole[:len(whole)-50],
		"progressive":          bytes.Replace(whole, []byte{0xff, 0xc0}, []byte{0xff, 0xc2}, 1),
		"no codes":             bytes.ReplaceAll(whole, []byte{0xff, 0xc4}, []byte{0xff, 0xfe}),
		"Adobe":                slices.Insert(slices.Clone(whole), 2, 0xff, 0xee, 0, 2),
	} {
		if _, ok := luma.Decode(data, 0); ok {
			t.Errorf("%s was decoded", name)
		}
	}
}

// FuzzAgainstTheStandardLibrary lets either decoder refuse what the other takes, but not see another picture in it.
func FuzzAgainstTheStandardLibrary(f *testing.F) {
	colour := encode(f, "24x16", "-pix_fmt yuvj420p")
	var grey bytes.Buffer
	if err := jpeg.Encode(&grey, standard(f, colour).SubImage(image.Rect(0, 0, 11, 9)), nil); err != nil {
		f.Fatal(err)
	}
	f.Add(colour)
	f.Add(grey.Bytes())
	f.Add(encode(f, "16x48", "-pix_fmt yuvj444p -threads 2 -slices 2"))
	f.Fuzz(func(t *testing.T, data []byte) {
		width, height, ok := luma.Size(data)
		if !ok || width*height > 1<<14 {
			return
		}
		full, ok := luma.Decode(data, 0)
		small, smallOK := luma.Decode(data, 4)
		if ok != smallOK || ok && (full.Width != width || full.Height != height || small.Width*height != small.Height*width) {
			t.Fatalf("%d×%d gave %+v and %+v", width, height, full, small)
		}
		if _, err := jpeg.Decode(bytes.NewReader(data)); !ok || err != nil {
			return
		}
		want := standard(t, data)
		for i, got := range full.Pix {
			x, y := i%width, i/width
			if off := int(got) - int(want.GrayAt(x, y).Y); max(off, -off) > 1 && !clipped(full, x, y) {
				t.Fatalf("the pixel at %d, %d is off by %d", x, y, off)
			}
		}
	})
}

// clipped says whether a pixel's block reaches black or white. Far beyond those, image/jpeg's integers overflow.
func clipped(f *stream.Frame, x, y int) bool {
	for row := y &^ 7; row < min(y&^7+8, f.Height); row++ {
		if pix := f.Pix[row*f.Width:][x&^7 : min(x&^7+8, f.Width)]; slices.Min(pix) == 0 || slices.Max(pix) == 255 {
			return true
		}
	}
	return false
}

func BenchmarkDecode(b *testing.B) {
	for _, size := range []string{"160x120", "320x240", "1280x720", "1920x1080", "3840x2160"} {
		data := encode(b, size, "-pix_fmt yuvj420p -q:v 5")
		b.Run(fmt.Sprint(size, "/luma"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f, _ := luma.Decode(data, 240)
				f.Release()
			}
		})
		b.Run(fmt.Sprint(size, "/standard"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				standard(b, data)
			}
		})
	}
}
