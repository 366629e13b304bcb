package web

import (
	"bytes"
	"net/http"
	"path"
	"time"

	"github.com/streamrec/streamrec/internal/archive"
)

var contentTypes = map[string]string{archive.ClipSuffix: "video/mp4", archive.SnapshotSuffix: "image/jpeg"}

func (p *page) getFootage(w http.ResponseWriter, r *http.Request) (any, error) {
	footage, err := p.archive.Stat(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	data, err := p.archive.Read(r.Context(), footage.Name)
	if err != nil {
		return nil, err
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(footage.Name)])
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	return nil, nil
}

func (p *page) eraseFootage(_ http.ResponseWriter, r *http.Request) (any, error) {
	f, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	if f.Camera == "" || f.From.IsZero() || f.To.IsZero() || f.Label != "" {
		return nil, invalid("erasing takes a camera, from and to, and no label")
	}
	erased, err := p.archive.Erase(r.Context(), f.Camera, f.From, f.To)
	user, _, _ := r.BasicAuth()
	p.log.Info("footage erased", "camera", f.Camera, "from", f.From, "to", f.To, "files", erased, "user", user)
	return map[string]int{"erased": erased}, err
}
