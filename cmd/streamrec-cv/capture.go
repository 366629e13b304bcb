//go:build cgo

package main

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"

	"github.com/streamrec/streamrec/internal/cv"
)

type capture struct {
	sync.Mutex
	device       *gocv.VideoCapture
	colour, grey gocv.Mat
}

// Open opens a capture device.
func (s *service) Open(d cv.Device, _ *struct{}) error {
	// OpenCV does not say why it cannot open something, so the usual causes are checked first.
	info, err := os.Stat(d.Path)
	if err != nil {
		return fmt.Errorf("%w; is the camera plugged in?", errors.Unwrap(err))
	}
	if err := unix.Access(d.Path, unix.R_OK); err != nil {
		return fmt.Errorf(`%w; is this user in the group "video"?`, err)
	}
	name, backend := d.Path, gocv.VideoCaptureV4L2
	if info.Mode()&os.ModeNamedPipe != 0 {
		name, backend = "file:"+d.Path, gocv.VideoCaptureFFmpeg
	} else if info.Mode()&os.ModeCharDevice == 0 {
		return errors.New(`neither a device nor a named pipe; the source "file" reads videos`)
	}

	c := &s.capture
	c.Lock()
	defer c.Unlock()
	if c.device == nil {
		c.colour, c.grey = gocv.NewMat(), gocv.NewMat()
	} else {
		_ = c.device.Close()
	}
	if c.device, err = gocv.VideoCaptureFileWithAPI(name, backend); err != nil {
		return errors.New("it gives no video; it is no camera, or another program is using it")
	}
	if d.Width > 0 && d.Height > 0 {
		c.device.Set(gocv.VideoCaptureFrameWidth, float64(d.Width))
		c.device.Set(gocv.VideoCaptureFrameHeight, float64(d.Height))
	}
	if d.Rate > 0 {
		c.device.Set(gocv.VideoCaptureFPS, d.Rate)
	}
	return nil
}

// Read waits for the next picture of the open device.
func (s *service) Read(_ struct{}, picture *cv.Picture) error {
	c := &s.capture
	c.Lock()
	defer c.Unlock()
	if c.device == nil {
		return errors.New("no device is open")
	}
	if !c.device.Read(&c.colour) || c.colour.Empty() {
		return errors.New("no more pictures; the camera was unplugged, or another program is using it")
	}
	gocv.CvtColor(c.colour, &c.grey, gocv.ColorBGRToGray)
	*picture = cv.Picture{Width: c.grey.Cols(), Height: c.grey.Rows(), Pix: c.grey.ToBytes()}
	return nil
}
