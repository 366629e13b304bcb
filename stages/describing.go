package stages

import (
	"fmt"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/convnet"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/internal/model"
)

// Description is what a pipeline's descriptors ask of training.
type Description struct {
	// Choice is the flip stage's, with any Forms that are reused.
	Choice flip.Choice
	// Learns says that training must find the Forms.
	Learns bool
	// Nets and MirrorPass are for the model.
	Nets       map[string][]byte
	MirrorPass bool
}

// Describing reads the files that a pipeline's descriptors need, and checks that its stages agree on them.
func Describing(p *graph.Pipeline) (Description, error) {
	trajectories, _ := graph.SettingsOf[trajectoriesSettings](p)
	settings, flips := graph.SettingsOf[flipSettings](p)
	nets, err := trajectories.Nets.load(nil)
	if err != nil {
		return Description{}, err
	}
	if !flips {
		settings.Method = flip.None
	}
	d, kinds := Description{Choice: settings.choice(), Nets: map[string][]byte{}}, convnet.Kinds(nets)
	for _, n := range nets {
		d.Nets[n.Name] = n.ONNX
	}
	if err := d.Choice.Check(kinds); err != nil {
		return d, fmt.Errorf("flip: %w", err)
	}
	lender := new(model.Model)
	if settings.Reuse != "" {
		if lender, err = model.Load(string(settings.Reuse)); err != nil {
			return d, fmt.Errorf("flip.reuse: %w", err)
		}
	}
	d.Choice.Forms = map[string]*flip.Form{}
	for kind, method := range d.Choice.Each(kinds) {
		d.MirrorPass = d.MirrorPass || kind.Mirror == nil && method.NeedsMirror()
		switch form := lender.Forms[kind.Name]; {
		case !method.Learns():
		case settings.Reuse == "":
			d.Learns = true
		case form == nil || form.Method != method:
			return d, fmt.Errorf("flip.reuse: %s: it was not trained with %s for %s", settings.Reuse, method, kind.Name)
		default:
			d.Choice.Forms[kind.Name] = form
		}
	}
	return d, nil
}
