// Package model holds what training learns, and its file.
package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/streamrec/streamrec/internal/classify"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/internal/parts"
)

// Model is a trained recogniser. It is not changed once it is in use.
type Model struct {
	// ID is the start of its file's checksum. Events carry it.
	ID     string `cbor:"-"`
	Labels []string
	// Features is the version of the feature algorithm that it was trained on.
	Features int
	// Settings holds, by stage type, the settings that shaped the features.
	Settings map[string]json.RawMessage
	// Nets holds the ONNX files of ConvNet descriptors, and MirrorPass says whether they must also see mirrored frames.
	Nets       map[string][]byte `cbor:",omitempty"`
	MirrorPass bool              `cbor:",omitempty"`
	// Forms holds, by descriptor, the transforms that the flip stage learnt.
	Forms map[string]*flip.Form `cbor:",omitempty"`
	// Codebooks has one for each kind of descriptor in use.
	Codebooks []*fisher.Codebook
	// Parts is nil where parts are not weighted.
	Parts      *parts.Weights
	Classifier *classify.Classifier

	prepare  sync.Once
	encoders []*fisher.Encoder
}

// Features is the version of the feature algorithm in this program. Any change
// to the descriptors that a given video yields needs a new one.
const Features = 1

// Encoders returns the Codebooks, ready for use.
func (m *Model) Encoders() []*fisher.Encoder {
	m.prepare.Do(func() {
		for _, c := range m.Codebooks {
			m.encoders = append(m.encoders, fisher.NewEncoder(c))
		}
	})
	return m.encoders
}

// VectorSize returns the length of a group's Fisher vector.
func (m *Model) VectorSize() (size int) {
	for _, c := range m.Codebooks {
		size += c.Size()
	}
	return size
}

// CheckLayout reports descriptors that are not those which the Codebooks were fitted to.
func (m *Model) CheckLayout(layout describe.Layout) error {
	if !slices.EqualFunc(layout, m.Codebooks, func(k describe.Kind, c *fisher.Codebook) bool { return k.Size*c.Dim() == len(c.Projection) }) {
		return fmt.Errorf("model %s was trained on other descriptors than the pipeline gives", m.ID)
	}
	return nil
}

// Finder returns what turns trajectories into this model's weighted parts.
func (m *Model) Finder() parts.Finder { return parts.Finder{Encoders: m.Encoders(), Weights: m.Parts} }

// Copy returns a model that shares m's pieces, for the caller to replace some of.
func (m *Model) Copy() *Model {
	return &Model{
		Labels: m.Labels, Features: m.Features, Settings: m.Settings, Nets: m.Nets, MirrorPass: m.MirrorPass,
		Forms: m.Forms, Codebooks: m.Codebooks, Parts: m.Parts, Classifier: m.Classifier,
	}
}
