package stages

import (
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/window"
	"github.com/streamrec/streamrec/stream"
)

type fisherSettings struct {
	Window time.Duration `yaml:"window" doc:"A window holds the trajectories that ended within this time, and at least one hop." min:"100ms" max:"30s" is:"feature"`
	Groups bool          `yaml:"groups" doc:"Encode separate groups of moving people separately, and not the frame as one." is:"feature"`
}

func (s fisherSettings) options() window.Options {
	return window.Options{Length: s.Window, Whole: !s.Groups}
}

func init() {
	graph.Register(graph.Stage[fisherSettings, stream.Parts, stream.Window]{
		Type:     "fisher",
		Doc:      "Slides a window over the motion parts, and sums each group of nearby parts to a weighted Fisher vector.",
		Defaults: fisherSettings{Window: 1670 * time.Millisecond, Groups: true},
		New: func(s fisherSettings, env *graph.Env) (graph.Processor[stream.Parts, stream.Window], error) {
			slider := stream.NewSlider(s.options())
			return graph.Func[stream.Parts, stream.Window](func(in *stream.Parts, emit func(*stream.Window)) error {
				span := slider.Push(in)
				out := encode(slider.Groups(), span, env.Model)
				defer out.Release()
				emit(out)
				return nil
			}), nil
		},
	})
}

func encode(groups []window.Group, span stream.Span, m *graph.Model) *stream.Window {
	w := stream.NewWindow(len(groups))
	w.Span = span
	for i := range groups {
		g, out := &groups[i], &w.Groups[i]
		out.ID, out.Salience, out.Vector, out.Boxes = g.ID, g.Salience(), g.Vector(out.Vector, m.Encoders()), out.Boxes[:0]
		out.Mirrored = out.Mirrored[:0]
		if mirror, ok := g.Mirror(); ok {
			out.Mirrored = mirror.Vector(out.Mirrored, m.Encoders())
		}
		for label := range m.Labels {
			out.Boxes = append(out.Boxes, g.Extent(label).Box(span.Aspect))
		}
	}
	return w
}
