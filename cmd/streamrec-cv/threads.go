//go:build cgo

package main

import (
	"image"
	"os"
	"runtime"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"
)

// Keeping main on the first thread stops others from inheriting its brief affinity.
func init() { runtime.LockOSThread() }

// useOneThread stands in for setNumThreads, which this gocv lacks. OpenCV's
// thread pools size themselves on first use: its own by a variable, and TBB,
// which Debian's build uses, by the processors that the first thread may run on.
func useOneThread() error {
	if err := os.Setenv("OPENCV_FOR_THREADS_NUM", "1"); err != nil {
		return err
	}
	var all, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return err
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if all.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return err
	}
	// This is large enough for OpenCV to offer it to the pool.
	picture := gocv.Zeros(512, 512, gocv.MatTypeCV32F)
	defer picture.Close()
	gocv.Resize(picture, &picture, image.Pt(500, 500), 0, 0, gocv.InterpolationLinear)
	return unix.SchedSetaffinity(0, &all)
}
