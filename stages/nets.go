package stages

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/convnet"
	"github.com/streamrec/streamrec/internal/model"
)

type netSettings struct {
	File     config.Path `yaml:"file" doc:"The ONNX file. Training copies it into the model." is:"required"`
	Layers   []string    `yaml:"layers" doc:"The layers to pool, by OpenCV's names. The first of net N gives the descriptors N1_st and N1_ch." is:"required"`
	Temporal bool        `yaml:"temporal" doc:"The net sees 10 stacked flow fields, and not a frame."`
	Side     int         `yaml:"side" doc:"Resize the input to a square of so many pixels, for a net that takes only one size. 0 keeps the frame's size." min:"0" max:"2160"`
	Mean     float32     `yaml:"mean" doc:"What to subtract from the input, which runs from 0 to 255."`
	Scale    float32     `yaml:"scale" doc:"What to multiply the input by after that. 0 means 1."`
}

// netSet holds the nets of a trajectories stage, by name.
type netSet map[string]netSettings

// A name that ended in a digit could give two layers' descriptors one name.
var netName = regexp.MustCompile(`^\w*[A-Za-z_]$`)

func (s netSet) check() error {
	var mistakes []error
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if !netName.MatchString(name) {
			mistakes = append(mistakes, config.Invalid("nets."+name, "net %q: a name has letters, digits and _, and ends in no digit", name))
		}
		if layers := slices.Sorted(slices.Values(s[name].Layers)); len(layers) == 0 || len(slices.Compact(layers)) < len(layers) {
			mistakes = append(mistakes, config.Invalid("nets."+name+".layers", "net %q needs at least one layer, and each only once", name))
		}
	}
	return errors.Join(mistakes...)
}

// load takes the nets from the model, or from their files if that is nil.
func (s netSet) load(m *graph.Model) (nets []convnet.Net, err error) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		n := s[name]
		net := convnet.Net{
			Name: name, Source: fmt.Sprintf("nets.%s: %s", name, n.File),
			Layers: n.Layers, Temporal: n.Temporal, Size: image.Pt(n.Side, n.Side), Mean: n.Mean, Scale: cmp.Or(n.Scale, 1),
		}
		if m == nil {
			if net.ONNX, err = readNet(string(n.File)); err != nil {
				return nil, fmt.Errorf("nets.%s: %w", name, err)
			}
		} else if net.ONNX = m.Nets[name]; net.ONNX == nil {
			return nil, fmt.Errorf("nets.%s: model %s was trained without it", name, m.ID)
		}
		nets = append(nets, net)
	}
	return nets, nil
}

// readNet refuses a file that no model could hold.
func readNet(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > model.MaxSize) {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, model.MaxSize>>20)
	}
	return os.ReadFile(path)
}
