package web

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/monitor"
	"github.com/streamrec/streamrec/internal/teach"
	"github.com/streamrec/streamrec/stream"
)

// maxName is the most characters in a label, or in a zone's name.
const maxName = 64

func checkName(what, name string) error {
	if strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("%s must be 1 to %d characters on one line", what, maxName)
	}
	return nil
}

// spell checks a label, and returns it as the model or an earlier example has it.
func (p *page) spell(ctx context.Context, label string) (string, error) {
	if err := checkName("a label", label); err != nil {
		return "", err
	}
	records, err := p.archive.Records(ctx)
	if err != nil {
		return "", err
	}
	known := append([]string{stream.Background}, p.model().Labels...)
	for _, e := range records.Examples {
		known = append(known, e.Label)
	}
	if i := slices.IndexFunc(known, func(k string) bool { return dataset.Key(k) == dataset.Key(label) }); i >= 0 {
		return known[i], nil
	}
	return strings.Join(strings.Fields(label), " "), nil
}

func (p *page) getExamples(_ http.ResponseWriter, r *http.Request) (any, error) {
	records, err := p.archive.Records(r.Context())
	if err != nil {
		return nil, err
	}
	all := slices.SortedFunc(maps.Values(records.Examples), func(a, b archive.Example) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID))
	})
	counts := map[string]int{}
	for _, e := range all {
		counts[e.Label]++
	}
	answer, err := list(p.archive, r, all, func(e archive.Example) row { return row{ID: e.ID, Event: e.Event, Marked: e.Label} })
	return struct {
		listing
		Counts map[string]int `json:"counts"`
	}{answer, counts}, err
}

func (p *page) putExample(w http.ResponseWriter, r *http.Request) (any, error) {
	ctx, id := r.Context(), r.PathValue("id")
	body, err := readJSON[struct{ Label string }](w, r)
	if err != nil {
		return nil, err
	}
	records, err := p.archive.Records(ctx)
	if err != nil {
		return nil, err
	}
	event, err := p.archive.Event(ctx, id)
	example, known := records.Examples[id]
	switch {
	case err != nil:
		return nil, err
	case event != nil:
		example = archive.Example{ID: id, Camera: event.Camera, Time: event.Start, Event: event}
	case !known:
		return nil, refuse(http.StatusNotFound, "there is no such event or example")
	}
	if example.Label, err = p.spell(ctx, body.Label); err != nil {
		return nil, err
	}
	return example, p.archive.PutExample(ctx, example)
}

func (p *page) deleteExample(_ http.ResponseWriter, r *http.Request) (any, error) {
	records, err := p.archive.Records(r.Context())
	if err != nil {
		return nil, err
	}
	example, ok := records.Examples[r.PathValue("id")]
	if !ok {
		return nil, refuse(http.StatusNotFound, "there is no such example")
	}
	return done, p.archive.DeleteExample(r.Context(), example)
}

func (p *page) saveRecent(w http.ResponseWriter, r *http.Request) (any, error) {
	camera, err := cameraOf(r)
	if err != nil {
		return nil, err
	}
	body, err := readJSON[struct {
		Label   string
		Seconds float64
	}](w, r)
	if err != nil {
		return nil, err
	}
	if body.Seconds < 1 || body.Seconds > monitor.MaxRecent.Seconds() {
		return nil, invalid("seconds must be from 1 to %g", monitor.MaxRecent.Seconds())
	}
	return p.addExample(r.Context(), camera, body.Label, func(id string) error {
		return monitor.Save(r.Context(), p.run.Conn(), camera, id, time.Duration(body.Seconds*float64(time.Second)))
	})
}

// addExample stores the label before the clip, so that retention never meets the clip without it.
func (p *page) addExample(ctx context.Context, camera, label string, storeClip func(id string) error) (e archive.Example, err error) {
	e = archive.Example{ID: ulid.Make().String(), Camera: camera, Time: time.Now().UTC()}
	if e.Label, err = p.spell(ctx, label); err != nil {
		return e, err
	}
	if err := p.archive.CheckRoom(ctx, 0); err != nil {
		return e, err
	}
	if err := p.archive.PutExample(ctx, e); err != nil {
		return e, err
	}
	if err := storeClip(e.ID); err != nil {
		return e, errors.Join(err, p.archive.DeleteExample(p.ctx, e))
	}
	return e, nil
}

func (p *page) getExamplesZip(w http.ResponseWriter, r *http.Request) (any, error) {
	var set *zip.Writer
	err := teach.WriteSet(r.Context(), p.archive, func(name string, data []byte) error {
		if set == nil {
			download(w, "clips.zip", "application/zip")
			set = zip.NewWriter(w)
		}
		file, err := set.CreateHeader(&zip.FileHeader{Name: "clips/" + name, Modified: time.Now()})
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	})
	switch {
	case set == nil:
		return nil, err
	case err != nil:
		panic(http.ErrAbortHandler) // The status has gone out, so only a broken download can tell.
	}
	return nil, set.Close()
}
