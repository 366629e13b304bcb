package cv_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/synthetic"
)

const parentEnv = "STREAMREC_TEST_BLOCK_ON"

func TestMain(m *testing.M) {
	if pipe := os.Getenv(parentEnv); pipe != "" {
		h, err := cv.Start()
		if err == nil {
			err = h.Open(context.Background(), cv.Device{Path: pipe})
		}
		fmt.Println(err)
		return
	}
	goleak.VerifyTestMain(m)
}

func start(t *testing.T) *cv.Helper {
	t.Helper()
	cvtest.Install(t)
	h, err := cv.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

func namedPipe(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "camera.mkv")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func waves(dx, dy float64) cv.Picture {
	p := cv.Picture{Width: 96, Height: 64}
	for i := range p.Width * p.Height {
		x, y := float64(i%p.Width)-dx, float64(i/p.Width)-dy
		p.Pix = append(p.Pix, byte(128+50*math.Sin(x/3)+50*math.Cos(y/4)))
	}
	return p
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want it to say %q", err, want)
	}
}

func TestFlowFindsAShift(t *testing.T) {
	h := start(t)
	field, err := h.Flow(t.Context(), waves(0, 0), waves(2, -1), cv.BaselineFarneback)
	if err != nil {
		t.Fatal(err)
	}
	if centre := field[2*(32*96+48):]; math.Hypot(float64(centre[0]-2), float64(centre[1]+1)) > 0.2 {
		t.Errorf("got %v, want 2, -1", centre[:2])
	}
	if cpu, err := h.TimeBaseline(t.Context(), waves(0, 0), waves(1, 0)); err != nil || cpu <= 0 {
		t.Errorf("got a time of %v, error %v", cpu, err)
	}
}

func TestAbortBecomesAnError(t *testing.T) {
	h := start(t)
	_, err := h.Flow(t.Context(), waves(0, 0), cv.Picture{Width: 9, Height: 9, Pix: []byte{1}}, cv.BaselineFarneback)
	wantError(t, err, "9×9 has 1 pixels")
	for range 2 {
		_, err = h.Flow(t.Context(), waves(0, 0), cv.Picture{Width: 1, Height: 1, Pix: []byte{1}}, cv.BaselineFarneback)
		wantError(t, err, "Assertion failed")
	}
}

func TestCaptureReadsToTheEnd(t *testing.T) {
	h := start(t)
	dir := t.TempDir()
	wantError(t, h.Open(t.Context(), cv.Device{Path: filepath.Join(dir, "absent")}), "plugged in")
	wantError(t, h.Open(t.Context(), cv.Device{Path: os.DevNull}), "no camera")
	wantError(t, h.Open(t.Context(), cv.Device{Path: "cv_test.go"}), "neither a device nor a named pipe")

	path, written := namedPipe(t), make(chan error, 1)
	go func() { written <- synthetic.Scene{Duration: time.Second}.WriteVideo(t.Context(), path) }()
	if err := h.Open(t.Context(), cv.Device{Path: path}); err != nil {
		t.Fatal(err)
	}
	for range synthetic.Rate {
		if p, err := h.Read(t.Context()); err != nil || p.Width != 320 || len(p.Pix) != 320*240 {
			t.Fatalf("got %d×%d, error %v", p.Width, p.Height, err)
		}
	}
	_, err := h.Read(t.Context())
	wantError(t, err, "unplugged")
	if err := <-written; err != nil {
		t.Error(err)
	}
}

func TestBlockedCallEndsWithItsContext(t *testing.T) {
	h := start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if err := h.Open(ctx, cv.Device{Path: namedPipe(t)}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestBlockedHelperDiesWithItsParent(t *testing.T) {
	cvtest.Install(t)
	path := namedPipe(t)
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), parentEnv+"="+path)
	parent.Stdout = os.Stdout
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	// This returns once the helper has opened the other end, and is waiting for video.
	camera, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer camera.Close()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	// A pipe's writer sees an error once no reader is left.
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Poll([]unix.PollFd{{Fd: int32(camera.Fd())}}, 20_000)
	}
	if n != 1 {
		t.Errorf("the helper outlived its parent (%v)", err)
	}
}

func TestMissingHelper(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := cv.Start(); !errors.Is(err, cv.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
