// Package convnet pools the feature maps of ONNX networks along trajectories
// (Wang, Qiao and Tang, Trajectory-Pooled Deep-Convolutional Descriptors, 2015).
package convnet

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/describe"
)

// Net is a network, and the layers to pool.
type Net struct {
	// Name starts its descriptors' names, and Source its errors.
	Name, Source string
	ONNX         []byte
	Layers       []string
	// Temporal nets see stacked flow, and the others a frame.
	Temporal bool
	// Size is that of its input, or zero for the frame's.
	Size image.Point
	// An input's values run from 0 to 255, less Mean, times Scale.
	Mean, Scale float32
}

// The ends of a layer's two descriptors' names.
const (
	spatiotemporal = "_st" // each channel over its maximum in space and time
	channel        = "_ch" // each position over its maximum across the channels
)

// IsKind says whether a name could be that of a net's descriptor.
func IsKind(name string) bool {
	return strings.HasSuffix(name, spatiotemporal) || strings.HasSuffix(name, channel)
}

// Kinds lists the hand-crafted descriptors, and then two of no size yet for each layer of the nets.
func Kinds(nets []Net) describe.Layout {
	layout := slices.Clone(describe.Kinds)
	for _, n := range nets {
		for i := range n.Layers {
			name := fmt.Sprint(n.Name, i+1)
			layout = append(layout, describe.Kind{Name: name + spatiotemporal}, describe.Kind{Name: name + channel})
		}
	}
	return layout
}

const (
	stackedFlows = 10
	// mostFlow is the flow, in pixels, that maps to the ends of the range 0 to 255.
	mostFlow = 20
)

// input returns what the net sees of a picture, or of the flows that led to it, oldest first.
// A grey picture fills all three colours, and flows from before the first are zero.
func (n *Net) input(p cv.Picture, flows [][]float32, mirrored bool) cv.Blob {
	planes := 3
	if n.Temporal {
		planes = 2 * stackedFlows
	}
	blob := cv.NewBlob(planes, p.Height, p.Width)
	values := cv.Floats(blob.Data)
	for plane := range planes {
		out := values[plane*len(p.Pix):][:len(p.Pix)]
		gain, at := float32(127.5/mostFlow), plane/2-stackedFlows+len(flows)
		if mirrored && plane%2 == 0 {
			gain = -gain
		}
		for i := range out {
			value := float32(127.5)
			if !n.Temporal {
				value = float32(p.Pix[i])
			} else if at >= 0 {
				value = min(max(value+gain*flows[at][2*i+plane%2], 0), 255)
			}
			out[i] = (value - n.Mean) * n.Scale
		}
		for y := 0; mirrored && y < p.Height; y++ {
			slices.Reverse(out[y*p.Width:][:p.Width])
		}
	}
	return blob
}
