package web

import (
	"net/http"
	"slices"

	"github.com/streamrec/streamrec/internal/monitor"
	"github.com/streamrec/streamrec/stages"
)

// maxPoints bounds a drawing, since every pixel is tested against every edge.
const maxPoints = 256

func (p *page) getView(_ http.ResponseWriter, r *http.Request) (any, error) {
	camera, err := cameraOf(r)
	if err != nil {
		return nil, err
	}
	return monitor.Look(r.Context(), p.run.Conn(), camera, r.URL.Query().Has("detail"))
}

func (p *page) getDrawing(_ http.ResponseWriter, r *http.Request) (any, error) {
	camera, err := cameraOf(r)
	if err != nil {
		return nil, err
	}
	records, err := p.archive.Records(r.Context())
	if err != nil {
		return nil, err
	}
	return records.Drawings[camera], nil
}

func (p *page) putDrawing(w http.ResponseWriter, r *http.Request) (any, error) {
	camera, err := cameraOf(r)
	if err != nil {
		return nil, err
	}
	drawing, err := readJSON[stages.Drawing](w, r)
	if err != nil {
		return nil, err
	}
	if err := checkDrawing(drawing); err != nil {
		return nil, err
	}
	if err := p.archive.PutDrawing(r.Context(), camera, drawing); err != nil {
		return nil, err
	}
	return done, p.sync(r.Context())
}

func checkDrawing(d stages.Drawing) error {
	shapes := slices.Clone(d.Masks)
	for name, zone := range d.Zones {
		if err := checkName("a zone's name", name); err != nil {
			return err
		}
		shapes = append(shapes, zone)
	}
	if len(slices.Concat(shapes...)) > maxPoints {
		return invalid("a camera's drawing has at most %d points", maxPoints)
	}
	for _, shape := range shapes {
		if err := shape.Check(); err != nil {
			return invalid("%w", err)
		}
	}
	return nil
}
