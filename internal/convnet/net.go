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
	// mostFlow is the flow, in pixels, that maps to the ends of the range 0 to 255, and no flow maps to still.
	mostFlow = 20
	still    = 127.5
)

// fill makes blob what the net sees of a picture, or of the flows that led to it, oldest first.
// A grey picture fills all three colours, and flows from before the first are zero.
func (n *Net) fill(blob *cv.Blob, p cv.Picture, flows [][]float32, mirrored bool) {
	planes := 3
	if n.Temporal {
		planes = 2 * stackedFlows
	}
	blob.Shape(planes, p.Height, p.Width)
	values, mean, scale := cv.Floats(blob.Data), n.Mean, n.Scale
	for plane := range planes {
		out := values[plane*len(p.Pix):][:len(p.Pix)]
		switch at := plane/2 - stackedFlows + len(flows); {
		case !n.Temporal:
			for i, grey := range p.Pix {
				out[i] = (float32(grey) - mean) * scale
			}
		case at < 0:
			for i := range out {
				out[i] = (still - mean) * scale
			}
		default:
			gain, flow := float32(still/mostFlow), flows[at][plane%2:]
			if mirrored && plane%2 == 0 {
				gain = -gain
			}
			for i := range out {
				// Nearly all flow is in range, and a branch is quicker than min and max of floats.
				value := still + gain*flow[2*i]
				if value < 0 || value > 255 {
					value = min(max(value, 0), 255)
				}
				out[i] = (value - mean) * scale
			}
		}
		for y := 0; mirrored && y < p.Height; y++ {
			slices.Reverse(out[y*p.Width:][:p.Width])
		}
	}
}
