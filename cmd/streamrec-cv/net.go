//go:build cgo

package main

import (
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gocv.io/x/gocv"

	"github.com/streamrec/streamrec/internal/cv"
)

// nets holds the loaded networks, by number.
type nets struct {
	sync.Mutex
	loaded []net
}

type net struct {
	*gocv.Net
	layers []string
}

// LoadNet loads an ONNX network. OpenCV aborts on a damaged one, which the caller reports.
func (s *service) LoadNet(r cv.NetRequest, number *int) error {
	n, err := gocv.ReadNetFromONNXBytes(r.ONNX)
	if err != nil || n.Empty() {
		return errors.New("it holds no ONNX network")
	}
	names := layerNames(&n)
	for _, layer := range r.Layers {
		if !slices.Contains(names, layer) {
			_ = n.Close()
			return fmt.Errorf("it has no layer %q; its layers are %s", layer, strings.Join(names, ", "))
		}
	}
	s.nets.Lock()
	defer s.nets.Unlock()
	*number, s.nets.loaded = len(s.nets.loaded), append(s.nets.loaded, net{&n, r.Layers})
	return nil
}

// layerNames stands in for GetLayerNames, which in this gocv returns freed memory. Layer 0 is the input.
func layerNames(n *gocv.Net) (names []string) {
	for id := range slices.Max(append(n.GetUnconnectedOutLayers(), 0)) {
		layer := n.GetLayer(id + 1)
		names = append(names, layer.GetName())
		_ = layer.Close()
	}
	return names
}

// Forward runs a loaded network.
func (s *service) Forward(r cv.ForwardRequest, maps *[]cv.Blob) error {
	s.nets.Lock()
	defer s.nets.Unlock()
	in := r.Input
	if r.Net < 0 || r.Net >= len(s.nets.loaded) || len(in.Data) != 4*in.Channels*in.Height*in.Width {
		return errors.New("no such network, or an input of the wrong size")
	}
	if r.Size != (image.Point{}) {
		in = resized(in, r.Size)
	}
	input, err := gocv.NewMatWithSizesFromBytes([]int{1, in.Channels, in.Height, in.Width}, gocv.MatTypeCV32F, in.Data)
	if err != nil {
		return err
	}
	defer input.Close()
	defer runtime.KeepAlive(in.Data) // which input only points to
	n := s.nets.loaded[r.Net]
	n.SetInput(input, "")
	for i, out := range n.ForwardLayers(n.layers) {
		defer out.Close()
		if size := out.Size(); len(size) == 4 && size[0] == 1 && out.Total() > 0 && out.Type() == gocv.MatTypeCV32F {
			*maps = append(*maps, cv.Blob{Channels: size[1], Height: size[2], Width: size[3], Data: out.ToBytes()})
		} else {
			err = fmt.Errorf("layer %q is no map of float32 channels: its shape is %v", n.layers[i], size)
		}
	}
	return err
}

func resized(b cv.Blob, size image.Point) cv.Blob {
	out := cv.Blob{Channels: b.Channels, Height: size.Y, Width: size.X}
	from, to := gocv.NewMatWithSize(b.Height, b.Width, gocv.MatTypeCV32F), gocv.NewMat()
	defer from.Close()
	defer to.Close()
	pixels, _ := from.DataPtrUint8() // It fails only for a Mat with gaps between its rows.
	for plane := range slices.Chunk(b.Data, len(pixels)) {
		copy(pixels, plane)
		gocv.Resize(from, &to, size, 0, 0, gocv.InterpolationArea)
		out.Data = append(out.Data, to.ToBytes()...)
	}
	return out
}
