//go:build cgo

package main

import (
	"fmt"
	"runtime"
	"time"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"

	"github.com/streamrec/streamrec/internal/cv"
)

// Flow computes Farnebäck's flow, and times it.
func (*service) Flow(r cv.FlowRequest, reply *cv.FlowReply) error {
	from, err := greyMat(r.From)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := greyMat(r.To)
	if err != nil {
		return err
	}
	defer to.Close()
	field := gocv.NewMat()
	defer field.Close()

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := threadTime()
	gocv.CalcOpticalFlowFarneback(from, to, &field, r.PyramidScale, r.Levels, r.Window, r.Iterations, r.PolyN, r.PolySigma, 0)
	reply.CPU = threadTime() - before
	if !r.TimeOnly {
		reply.Field = field.ToBytes()
	}
	return nil
}

// greyMat checks the size, because OpenCV would read past a short slice.
func greyMat(p cv.Picture) (gocv.Mat, error) {
	if p.Width <= 0 || p.Height <= 0 || len(p.Pix) != p.Width*p.Height {
		return gocv.Mat{}, fmt.Errorf("a picture of %d×%d has %d pixels", p.Width, p.Height, len(p.Pix))
	}
	return gocv.NewMatFromBytes(p.Height, p.Width, gocv.MatTypeCV8U, p.Pix)
}

func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // It fails only for an unknown clock.
	return time.Duration(t.Nano())
}
