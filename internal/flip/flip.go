// Package flip makes descriptors the same for an action and its mirror image
// (Kobayashi, Flip-Invariant Motion Representation, 2017).
package flip

import (
	"slices"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/track"
)

// Mirror fills dst with the row of descriptors that the mirrored video gives.
func Mirror(dst, row []float32) {
	for _, kind := range describe.Kinds {
		kind.Reflect(kind.Of(dst), kind.Of(row))
	}
}

// ByFlow replaces dst with src, each trajectory turned so that its flow runs to the right (section 3.1).
func ByFlow(dst, src *track.Batch) {
	dst.Trajectories = append(dst.Trajectories[:0], src.Trajectories...)
	dst.Descriptors = append(dst.Descriptors[:0], src.Descriptors...)
	for i, t := range src.Trajectories {
		if t.FlowX > 0 {
			continue
		}
		Mirror(dst.Row(i), src.Row(i))
		// A tie goes to the greater of the two rows, which are the same two from either side.
		if t.FlowX == 0 && slices.Compare(dst.Row(i), src.Row(i)) < 0 {
			copy(dst.Row(i), src.Row(i))
		}
	}
}
