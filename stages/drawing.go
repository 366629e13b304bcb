package stages

import (
	"maps"
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// Drawing is the masks and zones of one camera.
type Drawing struct {
	Masks []stream.Polygon          `json:"masks"`
	Zones map[string]stream.Polygon `json:"zones"`
	// Require limits events to those in one of the Zones.
	Require bool `json:"require"`
}

// DrawingOf returns what a camera's stage settings hold.
func DrawingOf(settings []any) (d Drawing) {
	for _, s := range settings {
		switch s := s.(type) {
		case *prepareSettings:
			d.Masks = append(d.Masks, s.Masks...)
		case *eventsSettings:
			d.Zones, d.Require = s.Zones, len(s.Require) > 0
		}
	}
	return d
}

// AddTo adds the drawing to one stage's settings. It takes no mask away.
func (d Drawing) AddTo(settings any) {
	switch s := settings.(type) {
	case *prepareSettings:
		if len(d.Masks) > 0 {
			s.Masks = slices.Concat(s.Masks, d.Masks)
		}
	case *eventsSettings:
		if len(d.Zones) == 0 {
			return
		}
		zones := map[string]stream.Polygon{}
		maps.Copy(zones, s.Zones)
		maps.Copy(zones, d.Zones)
		if s.Zones = zones; d.Require {
			s.Require = slices.Concat(s.Require, slices.Sorted(maps.Keys(d.Zones)))
		}
	}
}
