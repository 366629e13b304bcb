package stages

import (
	"errors"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/train"
)

// Training returns what a pipeline's stages ask of training.
func Training(p *graph.Pipeline) (train.Options, error) {
	part, hasParts := graph.SettingsOf[partsSettings](p)
	fisher, hasFisher := graph.SettingsOf[fisherSettings](p)
	classify, hasClassify := graph.SettingsOf[classifySettings](p)
	if !hasParts || !hasFisher || !hasClassify {
		return train.Options{}, errors.New("training needs the stages parts, fisher and classify in the pipeline")
	}
	o := train.Options{Dim: part.Dim, Gaussians: part.Gaussians, Window: fisher.options(), Cost: classify.Cost}
	if part.Weighted {
		o.Strengths = &parts.Strengths{Sparsity: part.Sparsity, Agreement: part.Agreement, Shrink: part.Shrink}
	}
	return o, nil
}
