//go:build cgo

package main

import (
	"image"
	"slices"
	"sync"

	"gocv.io/x/gocv"

	"github.com/streamrec/streamrec/internal/cv"
)

// useInitialFlow is OpenCV's OPTFLOW_USE_INITIAL_FLOW.
const useInitialFlow = 4

// pyramid holds the last picture at each of its sizes.
type pyramid struct {
	sync.Mutex
	sizes  []image.Point
	levels []level
}

type level struct{ from, to, field gocv.Mat }

func (p *pyramid) resize(sizes []image.Point) {
	for _, l := range p.levels {
		_, _, _ = l.from.Close(), l.to.Close(), l.field.Close()
	}
	p.sizes, p.levels = sizes, nil
	for range sizes {
		p.levels = append(p.levels, level{gocv.NewMat(), gocv.NewMat(), gocv.NewMat()})
	}
}

// Pyramid takes a video's next picture, and finds the flow that leads to it at each size.
// Each size starts from the flow of the next smaller, so that one pass serves them all.
func (s *service) Pyramid(r cv.PyramidRequest, reply *[]cv.Level) error {
	picture, err := greyMat(r.Picture)
	if err != nil {
		return err
	}
	defer picture.Close()
	p := &s.pyramid
	p.Lock()
	defer p.Unlock()
	if r.First || !slices.Equal(r.Sizes, p.sizes) {
		p.resize(r.Sizes)
	}
	larger := picture
	for i := range p.levels {
		l := &p.levels[i]
		l.from, l.to = l.to, l.from
		gocv.Resize(larger, &l.to, r.Sizes[i], 0, 0, gocv.InterpolationLinear)
		larger = l.to
	}
	if len(p.levels) == 0 || p.levels[0].from.Empty() {
		return nil
	}
	*reply = make([]cv.Level, len(p.levels))
	for i := range slices.Backward(p.levels) {
		l, flags := &p.levels[i], 0
		if i+1 < len(p.levels) {
			gocv.Resize(p.levels[i+1].field, &l.field, r.Sizes[i], 0, 0, gocv.InterpolationLinear)
			l.field.MultiplyFloat(float32(r.Sizes[i].X) / float32(r.Sizes[i+1].X))
			flags = useInitialFlow
		}
		gocv.CalcOpticalFlowFarneback(l.from, l.to, &l.field, r.PyramidScale, 0, r.Window, r.Iterations, r.PolyN, r.PolySigma, flags)
		// These bytes stay as they are until the next request, which follows this reply.
		out := &(*reply)[i]
		if out.Pix, err = l.from.DataPtrUint8(); err != nil {
			return err
		}
		if out.Field, err = l.field.DataPtrUint8(); err != nil {
			return err
		}
	}
	return nil
}
