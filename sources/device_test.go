package sources

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/stream"
)

// A named pipe stands in for the camera in these tests, so they do not reach Video4Linux.

func TestADeviceIsPluggedInUnpluggedAndPluggedInAgain(t *testing.T) {
	cvtest.Install(t)
	path := filepath.Join(t.TempDir(), "camera.mkv")
	r := startRig(t, "sources: {usb: {type: device, path: '"+path+"', timeout: 1m}, other: {type: synthetic}}")
	r.awaitOffline("usb", "plugged in")
	r.awaitFrames("other", 1)

	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	for round := range 2 {
		if err := (synthetic.Scene{Duration: time.Second}).WriteVideo(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		r.await("the stages to be told", func() bool {
			return slices.Equal(r.ends["usb"], slices.Repeat([]stream.Reason{stream.ReasonOffline}, round+1))
		})
	}
	r.awaitOffline("usb", "unplugged")
	frames := r.recorded("usb")
	if len(frames) < 2 || len(frames[0].Pix) != synthetic.DefaultWidth*synthetic.DefaultHeight {
		t.Errorf("got %d frames", len(frames))
	}
	checkOffsetsGrow(t, frames)
}

func TestASilentDeviceIsOffline(t *testing.T) {
	cvtest.Install(t)
	path := filepath.Join(t.TempDir(), "camera")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	r := startRig(t, "sources: {usb: {type: device, path: '"+path+"', timeout: 500ms}, hung: {type: device, path: '"+path+"', timeout: 1h}}")
	r.awaitOffline("usb", "no picture for 500ms")
}

func TestADeviceWithoutTheHelperSaysWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	startRig(t, "sources: {usb: {type: device, path: camera}}").awaitOffline("usb", "streamrec-cv is neither")
}
