package train

import (
	"context"
	"slices"

	"github.com/streamrec/streamrec/internal/model"
)

// Teach returns a model that knows the clips as well as what base knew. It keeps
// base's codebooks and part weights, and needs none of base's own clips.
// The labels are those of the clips, and must include base's.
func Teach(ctx context.Context, base *model.Model, clips []Clip, labels []string, o Options) (*model.Model, error) {
	from := make([]int, len(labels))
	for i, label := range labels {
		from[i] = slices.Index(base.Labels, label)
	}
	m := base.Copy()
	m.Labels = labels
	if base.Parts != nil {
		m.Parts = base.Parts.Relabel(from)
	}
	examples, err := encode(ctx, clips, m, o)
	if err != nil {
		return nil, err
	}
	m.Classifier, err = base.Classifier.Adapt(ctx, from, examples)
	return m, err
}
