package stages

import (
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// partsSettings guide training. A lane finds what they led to in its model.
type partsSettings struct {
	Dim       int     `yaml:"dim" doc:"The length of a descriptor after PCA." min:"2" max:"96" is:"feature"`
	Gaussians int     `yaml:"gaussians" doc:"The size of each descriptor's mixture." min:"4" max:"1024" is:"feature"`
	Weighted  bool    `yaml:"weighted" doc:"Learn which parts say something about the action, and weigh the others down." is:"feature"`
	Sparsity  float32 `yaml:"sparsity" doc:"The strength of the L1 penalty on the words' weights. Training picks between half and twice this, and likewise for the next two." min:"0" is:"feature"`
	Agreement float32 `yaml:"agreement" doc:"The strength that ties the parts' weights to the words'." min:"0" is:"feature"`
	Shrink    float32 `yaml:"shrink" doc:"The norm of its words' weights below which a part gets the floor weight." min:"0" is:"feature"`
}

func init() {
	graph.Register(graph.Stage[partsSettings, stream.Tracks, stream.Parts]{
		Type:     "parts",
		Doc:      "Encodes trajectories with the model's codebooks, clusters them into motion parts, and weighs each part.",
		Defaults: partsSettings{Dim: 32, Gaussians: 64, Weighted: true, Sparsity: 0.001, Agreement: 0.05, Shrink: 0.5},
		New: func(_ partsSettings, env *graph.Env) (graph.Processor[stream.Tracks, stream.Parts], error) {
			finder := env.Model.Finder()
			return graph.Func[stream.Tracks, stream.Parts](func(in *stream.Tracks, emit func(*stream.Parts)) error {
				if len(in.Trajectories) > 0 {
					if err := env.Model.CheckLayout(in.Layout()); err != nil {
						return err
					}
				}
				out := stream.FindParts(in, finder)
				defer out.Release()
				emit(out)
				return nil
			}), nil
		},
	})
}
