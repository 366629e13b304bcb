package video_test

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(orphanVariable); path != "" {
		decodeUntilKilled(path)
	}
	goleak.VerifyTestMain(m)
}

const h264 = " -c:v libx264 -preset ultrafast -crf 10 -pix_fmt yuv420p "

// generate runs ffmpeg on a lavfi graph, and returns the path of the file called name that it writes.
func generate(t testing.TB, name, graph, output string) string {
	t.Helper()
	return convert(t, name, output, "-f", "lavfi", "-i", graph)
}

func convert(t testing.TB, name, output string, input ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	args := slices.Concat([]string{"-nostdin", "-v", "error"}, input, strings.Fields(output), []string{path})
	if out, err := exec.CommandContext(t.Context(), "ffmpeg", args...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, out)
	}
	return path
}

func writeFile(t testing.TB, name string, parts ...[]byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, slices.Concat(parts...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tryReadAll(t testing.TB, path string, o video.Options) (frames []*stream.Frame, faults string, err error) {
	r, err := video.Open(t.Context(), path, o)
	if err != nil {
		return nil, "", err
	}
	defer r.Close()
	for {
		f := new(stream.Frame)
		if err := r.Read(f); errors.Is(err, io.EOF) {
			return frames, r.Faults(), nil
		} else if err != nil {
			return frames, "", err
		}
		frames = append(frames, f)
	}
}

func readAll(t testing.TB, path string, o video.Options) ([]*stream.Frame, string) {
	t.Helper()
	frames, faults, err := tryReadAll(t, path, o)
	if err != nil {
		t.Fatal(err)
	}
	return frames, faults
}

// difference is the mean distance between two frames' pixels, in grey levels.
func difference(a, b *stream.Frame) float64 {
	if a.Width != b.Width || a.Height != b.Height {
		return math.Inf(1)
	}
	var sum float64
	for i, v := range a.Pix {
		sum += math.Abs(float64(v) - float64(b.Pix[i]))
	}
	return sum / float64(len(a.Pix))
}

func mirrored(f *stream.Frame) *stream.Frame {
	m := &stream.Frame{Width: f.Width, Height: f.Height, Pix: slices.Clone(f.Pix)}
	for row := range slices.Chunk(m.Pix, m.Width) {
		slices.Reverse(row)
	}
	return m
}
