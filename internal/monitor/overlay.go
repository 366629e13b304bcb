package monitor

import (
	"math"
	"slices"
	"time"

	"github.com/streamrec/streamrec/stream"
)

const (
	// history is how long scores are shown.
	history = 30 * time.Second
	// A stroke shows a trajectory's travel in strokeSeconds.
	strokeSeconds = 0.8
	maxStrokes    = 600
)

// Stroke is a trajectory along its mean velocity: x and y of its start, x and y of its end, and its part's weight.
type Stroke [5]float32

// Sample is each label's best score in one window. Scores is nil where too little moves.
type Sample struct {
	Offset float64   `json:"offset"`
	Scores []float32 `json:"scores"`
}

// overlay is what explains a camera's events.
type overlay struct {
	// Strokes are those of the last hop.
	Strokes []Stroke `json:"strokes"`
	Labels  []string `json:"labels"`
	Samples []Sample `json:"samples"`

	// unweighted are the strokes of the hop that ends at hop, which wait for its parts.
	unweighted []Stroke
	hop        time.Duration
}

func (o *overlay) add(v any) {
	switch v := v.(type) {
	case *stream.Tracks:
		o.unweighted, o.hop = nil, v.Offset
		for _, t := range v.Trajectories {
			dx, dy := t.U*strokeSeconds/2, t.V*strokeSeconds/2
			o.unweighted = append(o.unweighted, Stroke{
				round((t.X-dx)/v.Aspect + 0.5), round(t.Y - dy + 0.5), round((t.X+dx)/v.Aspect + 0.5), round(t.Y + dy + 0.5),
			})
		}
	case *stream.Parts:
		o.Strokes = nil
		every := 1 + len(o.unweighted)/maxStrokes
		for _, part := range v.Parts {
			for _, i := range part.Members {
				if v.Offset == o.hop && int(i) < len(o.unweighted) && int(i)%every == 0 {
					o.unweighted[i][4] = round(part.Weight)
					o.Strokes = append(o.Strokes, o.unweighted[i])
				}
			}
		}
	case *stream.Scores:
		o.addScores(v)
	}
}

func (o *overlay) addScores(s *stream.Scores) {
	if !slices.Equal(o.Labels, s.Labels) {
		o.Labels, o.Samples = s.Labels, nil
	}
	sample := Sample{Offset: s.Offset.Seconds()}
	if len(s.Groups) > 0 {
		sample.Scores = make([]float32, len(s.Labels))
	}
	for _, g := range s.Groups {
		for label, score := range g.Scores {
			sample.Scores[label] = max(sample.Scores[label], round(score))
		}
	}
	// Reslicing leaves the samples that a view has taken as they are.
	for len(o.Samples) > 0 && o.Samples[0].Offset < sample.Offset-history.Seconds() {
		o.Samples = o.Samples[1:]
	}
	o.Samples = append(o.Samples, sample)
}

// round keeps the JSON short.
func round(x float32) float32 { return float32(math.Round(float64(x)*1000) / 1000) }
