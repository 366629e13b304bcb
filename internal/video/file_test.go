package video_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// pattern is smooth, moving, and like none of its mirror images.
func pattern(size string, rate, seconds int) string {
	return fmt.Sprintf("testsrc2=s=%s:r=%d:d=%d,gblur=sigma=3", size, rate, seconds)
}

var small = video.Options{Height: 64}

func TestEveryWayOfSavingGivesTheSameFrames(t *testing.T) {
	t.Parallel()
	original := generate(t, "original.mp4", pattern("192x128", 30, 1), h264)
	want, _ := readAll(t, original, small)
	if len(want) != 15 || want[0].Width != 96 {
		t.Fatalf("got %d frames of width %d, want 15 of 96", len(want), want[0].Width)
	}
	sideways := convert(t, "sideways.mp4", "-vf transpose=clock"+h264, "-i", original)
	for name, path := range map[string]string{
		"rotated":    writeFile(t, "rotated.mp4", rotate(t, contents(t, sideways))),
		"large":      convert(t, "large.mp4", "-vf scale=768:512"+h264, "-i", original),
		"anamorphic": convert(t, "anamorphic.mp4", "-vf scale=96:128,setsar=2"+h264, "-i", original),
		"odd size":   convert(t, "odd.avi", "-vf scale=191:127 -c:v ffv1", "-i", original),
		"60 fps":     convert(t, "fast.mp4", "-vf fps=60"+h264, "-i", original),
		"10 bits":    convert(t, "deep.mp4", "-c:v libx265 -x265-params log-level=none -crf 10 -pix_fmt yuv420p10le", "-i", original),
		"B-frames":   convert(t, "b.mkv", "-c:v libx264 -crf 10 -bf 3 -color_range tv", "-i", original),
		"with sound": convert(t, "sound.ts", "-map 0 -map 1"+h264, "-f", "lavfi", "-i", "sine=d=1", "-i", original),
		"odd name":   writeFile(t, "-Cámara 1: 10%d.MP4", contents(t, original)),
	} {
		got, faults := readAll(t, path, small)
		if len(got) != len(want) || faults != "" {
			t.Errorf("%s: %d frames and faults %q, want %d and none", name, len(got), faults, len(want))
			continue
		}
		for i, f := range got {
			if d := difference(f, want[i]); d > 1.5 || (f.Offset-want[i].Offset).Abs() > time.Millisecond || f.Break != "" {
				t.Errorf("%s: frame %d has %+v and differs by %.1f", name, i, f.Stamp, d)
			}
		}
	}
}

// rotate marks an MP4 as to be shown a quarter turn anticlockwise. ffmpeg's option for that differs by version.
func rotate(t *testing.T, mp4 []byte) []byte {
	const trackHeaderToMatrix = 44
	at := bytes.LastIndex(mp4, []byte("tkhd"))
	if at < 0 {
		t.Fatal("no track header")
	}
	copy(mp4[at+trackHeaderToMatrix:], []byte{0, 0, 0, 0, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	return mp4
}

func TestLumaIsKeptAsCoded(t *testing.T) {
	t.Parallel()
	for name, output := range map[string]string{
		"untagged.mp4": h264,
		"tv.mp4":       h264 + "-vf setparams=range=tv:colorspace=bt709",
		"pc.mp4":       h264 + "-bsf:v h264_metadata=video_full_range_flag=1",
		"grey.mkv":     "-c:v ffv1 -vf extractplanes=y",
	} {
		path := generate(t, name, "nullsrc=s=96x64:d=0.1,format=yuv420p,geq=40:128:128", output)
		for _, height := range []int{64, 32} {
			if frames, _ := readAll(t, path, video.Options{Height: height}); frames[0].Pix[100] != 40 {
				t.Errorf("%s at height %d: luma 40 became %d", name, height, frames[0].Pix[100])
			}
		}
	}
}

func TestScalingIsSymmetricAndLikeTheScalers(t *testing.T) {
	t.Parallel()
	path := generate(t, "clip.mp4", "testsrc2=s=608x288:d=0.04", h264)
	full, _ := readAll(t, path, video.Options{Height: 288})
	plain, _ := readAll(t, path, video.Options{Height: 100})
	flipped, _ := readAll(t, path, video.Options{Height: 100, Mirror: true})
	if d := difference(mirrored(plain[0]), flipped[0]); d > 0.1 {
		t.Errorf("mirroring before and after scaling differ by %.2f", d)
	}
	ours := stream.NewFrame(video.ScaledWidth(608, 288, 100), 100)
	new(video.Scaler).Scale(ours, full[0])
	if d := difference(ours, plain[0]); d > 0.7 {
		t.Errorf("Scaler and ffmpeg differ by %.2f", d)
	}
}

func TestAVeryWideViewIsCapped(t *testing.T) {
	t.Parallel()
	frames, _ := readAll(t, generate(t, "wide.mp4", "testsrc2=s=1600x32:d=0.04", h264), small)
	if want := video.MaxAspect * 64; frames[0].Width != want || video.ScaledWidth(1600, 32, 64) != want {
		t.Errorf("ffmpeg gives width %d and ScaledWidth %d, want %d", frames[0].Width, video.ScaledWidth(1600, 32, 64), want)
	}
}

func TestFFmpegAndLimiterKeepTheSameFrames(t *testing.T) {
	t.Parallel()
	for graph, count := range map[string]int{
		pattern("64x64", 25, 2):                        25,
		pattern("64x64", 10, 2):                        20,
		pattern("64x64", 2, 2):                         4,
		pattern("64x64", 30, 2) + ",select='mod(n,5)'": 24,
	} {
		path := generate(t, "clip.mkv", graph, "-fps_mode vfr"+h264)
		all, _ := readAll(t, path, video.Options{Height: 64, Rate: video.MaxRate})
		limiter := video.NewLimiter(video.DefaultRate)
		want := slices.DeleteFunc(all, func(f *stream.Frame) bool { return !limiter.Keep(f.Offset, false) })
		got, faults := readAll(t, path, small)
		same := func(a, b *stream.Frame) bool { return a.Stamp == b.Stamp && difference(a, b) == 0 }
		if len(got) != count || !slices.EqualFunc(got, want, same) || faults != "" {
			t.Errorf("%s: ffmpeg keeps %d and Limiter %d, want the same %d; faults %q", graph, len(got), len(want), count, faults)
		}
	}
}

func TestStartAndEndSelectAStretch(t *testing.T) {
	t.Parallel()
	path := generate(t, "clip.mp4", pattern("64x64", 10, 4), h264+"-g 15 -output_ts_offset 100")
	all, _ := readAll(t, path, small)
	got, _ := readAll(t, path, video.Options{Height: 64, Start: 2 * time.Second, End: 3 * time.Second})
	if len(got) != 10 || got[0].Offset != 0 || difference(got[0], all[20]) != 0 {
		t.Errorf("got %d frames from offset %v, want frames 20 to 29 from 0", len(got), got[0].Offset)
	}
	if _, _, err := tryReadAll(t, path, video.Options{Start: time.Minute}); !errors.Is(err, video.ErrNoFrames) {
		t.Errorf("a start past the end gives %v", err)
	}
}

func TestDamagedVideoIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	clip := pattern("128x96", 10, 2)
	firstPath := generate(t, "first.ts", clip, h264+"-g 5")
	first := contents(t, firstPath)
	later := contents(t, generate(t, "later.ts", clip, h264+"-output_ts_offset 9800"))
	// The same shape, so that only the flag in the timestamp can tell.
	smaller := contents(t, generate(t, "smaller.ts", pattern("64x48", 10, 2), h264+"-output_ts_offset 2"))
	wider := contents(t, generate(t, "wider.ts", pattern("192x96", 10, 2), h264))
	gap := generate(t, "gap.mkv", pattern("128x96", 10, 10)+",select='not(between(n,20,79))'", "-fps_mode vfr"+h264)

	for _, c := range []struct {
		name, path, breaks, faults string
		least, most                int
	}{
		{"forward", writeFile(t, "a.ts", first, later), "gap at 2s", "1 clock jump", 40, 40},
		{"back", writeFile(t, "a.ts", later, first), "gap at 2s", "1 clock jump", 40, 40},
		{"restarts", writeFile(t, "a.ts", first, first, first), "gap at 2sgap at 4s", "2 clock jumps", 60, 60},
		{"smaller", writeFile(t, "a.ts", first, smaller), "resized at 2s", "1 size change", 40, 40},
		{"restarts wider", writeFile(t, "a.ts", first, wider), "resized at 2s", "1 size change", 40, 40},
		{"gap", gap, "gap at 8s", "1 gap", 40, 40},
		{"cut short", writeFile(t, "a.ts", first[:len(first)/376*188+100]), "", "cut short", 5, 15},
		{"corrupt", convert(t, "a.ts", "-c copy -bsf:v noise=amount=2000", "-i", firstPath), "", "damaged", 10, 20},
	} {
		frames, faults := readAll(t, c.path, small)
		breaks := ""
		for i, f := range frames {
			if f.Break != stream.Continuous {
				breaks += fmt.Sprintf("%s at %v", f.Break, f.Offset)
			}
			if i > 0 && f.Offset <= frames[i-1].Offset {
				t.Errorf("%s: the offset goes from %v to %v", c.name, frames[i-1].Offset, f.Offset)
			}
		}
		if len(frames) < c.least || len(frames) > c.most || breaks != c.breaks || !strings.Contains(faults, c.faults) {
			t.Errorf("%s: %d frames, breaks %q, faults %q; want %+v", c.name, len(frames), breaks, faults, c)
		}
	}
}

func TestUnusableFilesNameTheFileAndTheCause(t *testing.T) {
	t.Parallel()
	whole := contents(t, generate(t, "whole.mp4", pattern("128x96", 10, 1), h264))
	for path, want := range map[string]error{
		writeFile(t, "empty.mp4"): video.ErrEmpty,
		writeFile(t, "login.mp4", []byte("<html>401 Unauthorized</html>\n")):        video.ErrNotVideo,
		writeFile(t, "no-index.mp4", whole[:len(whole)/2]):                          video.ErrNoIndex,
		generate(t, "sound.mp4", "sine=d=0.2", ""):                                  video.ErrNoVideo,
		writeFile(t, "huge.pgm", []byte("P5\n9000 9000\n255\n"), make([]byte, 100)): video.ErrTooLarge,
		filepath.Join(t.TempDir(), "missing.mp4"):                                   fs.ErrNotExist,
	} {
		_, _, err := tryReadAll(t, path, small)
		if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func TestAMissingFFmpegIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, _, err := tryReadAll(t, writeFile(t, "a.mp4", []byte("a")), small); !errors.Is(err, video.ErrNoFFmpeg) {
		t.Errorf("got %v", err)
	}
}

func TestAPlaylistCannotReachTheNetwork(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	for name, text := range map[string]string{
		"list.m3u8":     "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n%s/a.ts\n#EXT-X-ENDLIST\n",
		"list.ffconcat": "ffconcat version 1.0\nfile '%s/a.ts'\n",
	} {
		if _, _, err := tryReadAll(t, writeFile(t, name, fmt.Appendf(nil, text, server.URL)), small); err == nil || connections.Load() > 0 {
			t.Errorf("%s: error %v and %d connections", name, err, connections.Load())
		}
	}
}

func TestReadingDoesNotAllocate(t *testing.T) {
	r, err := video.Open(t.Context(), generate(t, "clip.mp4", pattern("64x64", 10, 6), h264), video.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var f stream.Frame
	if allocs := testing.AllocsPerRun(50, func() { err = r.Read(&f) }); allocs > 0 || err != nil {
		t.Errorf("%v allocations a frame, error %v", allocs, err)
	}
}

func TestCancellingEndsARead(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	r, err := video.Open(ctx, generate(t, "clip.mp4", pattern("64x64", 10, 6), h264), video.Options{})
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for err == nil {
		err = r.Read(new(stream.Frame))
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

const orphanVariable = "STREAMREC_TEST_DECODE"

// decodeUntilKilled is the parent in TestFFmpegDiesWithItsParent.
func decodeUntilKilled(path string) {
	_, err := video.Open(context.Background(), path, video.Options{})
	fmt.Println(err)
	time.Sleep(time.Hour)
}

func TestFFmpegDiesWithItsParent(t *testing.T) {
	t.Parallel()
	// ffmpeg waits for ever on a pipe that stays open and silent, so no broken pipe ends it.
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), orphanVariable+"="+fifo)
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	writer, err := os.OpenFile(fifo, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the parent says %q", line)
	}
	// A pipe's writer polls as in error once it has no reader, and only ffmpeg still reads this one.
	readerGone := func(wait time.Duration) bool {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(writer.Fd())}}, int(wait.Milliseconds()))
		for errors.Is(err, unix.EINTR) {
			n, err = unix.Poll([]unix.PollFd{{Fd: int32(writer.Fd())}}, int(wait.Milliseconds()))
		}
		return n > 0
	}
	if readerGone(0) {
		t.Fatal("ffmpeg is not running")
	}
	if err := parent.Process.Kill(); err != nil || parent.Wait() == nil {
		t.Fatalf("killing the parent: %v", err)
	}
	if !readerGone(time.Minute) {
		t.Error("ffmpeg outlived its parent")
	}
}
