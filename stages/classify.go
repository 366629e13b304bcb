package stages

import (
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

type classifySettings struct {
	Cost float32 `yaml:"cost" doc:"The SVM's C in training, for a whole clip." min:"0.001" max:"100000" is:"feature"`
}

func init() {
	graph.Register(graph.Stage[classifySettings, stream.Window, stream.Scores]{
		Type:     "classify",
		Doc:      "Scores each group for each label with the model's linear SVMs, calibrated to 0..1.",
		Defaults: classifySettings{Cost: 0.5},
		New: func(_ classifySettings, env *graph.Env) (graph.Processor[stream.Window, stream.Scores], error) {
			m := env.Model
			return graph.Func[stream.Window, stream.Scores](func(in *stream.Window, emit func(*stream.Scores)) error {
				out := &stream.Scores{Stamp: in.Stamp, Start: in.Start, Model: m.ID, Labels: m.Labels}
				for _, g := range in.Groups {
					out.Groups = append(out.Groups, stream.GroupScores{
						ID: g.ID, Salience: g.Salience, Scores: score(m, g), Boxes: slices.Clone(g.Boxes),
					})
				}
				emit(out)
				return nil
			}), nil
		},
	})
}

// score averages a group's scores with those of its mirror image, where the flip method gives one.
func score(m *graph.Model, g stream.GroupVector) []float32 {
	scores := m.Classifier.Score(g.Vector)
	if len(g.Mirrored) > 0 {
		for label, mirrored := range m.Classifier.Score(g.Mirrored) {
			scores[label] = (scores[label] + mirrored) / 2
		}
	}
	return scores
}
