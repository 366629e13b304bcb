package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/monitor"
	"github.com/streamrec/streamrec/internal/teach"
)

// maxJSON is the most bytes in a request's JSON.
const maxJSON = 64_000

// handler answers with its value as JSON, or with its error as text. One that has written its own answer returns nil.
type handler func(http.ResponseWriter, *http.Request) (any, error)

// done is the answer to a change that has nothing to tell.
var done = struct{}{}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := h(w, r)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %v", config.Size(tooLarge.Limit))
	}
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
	} else if value != nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
	}
}

// refusalError is a mistake of the client's.
type refusalError struct {
	error
	status int
}

func (e refusalError) Unwrap() error { return e.error }

func refuse(status int, format string, args ...any) error {
	return refusalError{fmt.Errorf(format, args...), status}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

func statusOf(err error) int {
	switch refusal, refused := errors.AsType[refusalError](err); {
	case refused:
		return refusal.status
	case errors.Is(err, archive.ErrNotFound), errors.Is(err, monitor.ErrNoCamera):
		return http.StatusNotFound
	case errors.Is(err, teach.ErrBusy), errors.Is(err, teach.ErrNoClips):
		return http.StatusConflict
	case errors.Is(err, archive.ErrNoRoom):
		return http.StatusInsufficientStorage
	}
	return http.StatusServiceUnavailable
}

func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSON))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, invalid("the request's JSON: %w", err)
	}
	return value, nil
}

// cameraOf reads the query, since a browser would rewrite a name such as ".." in a path.
func cameraOf(r *http.Request) (string, error) {
	camera := r.URL.Query().Get("camera")
	if camera == "" || len(camera) > graph.MaxCameraName {
		return "", invalid("camera must be a name of 1 to %d bytes", graph.MaxCameraName)
	}
	return camera, nil
}

func filterOf(r *http.Request) (f archive.Filter, err error) {
	query := r.URL.Query()
	f.Camera, f.Label = query.Get("camera"), query.Get("label")
	for key, t := range map[string]*time.Time{"from": &f.From, "to": &f.To} {
		if text := query.Get(key); text != "" && t.UnmarshalText([]byte(text)) != nil {
			return f, invalid("%s must be a time such as 2027-01-02T09:14:03Z, not %.40q", key, text)
		}
	}
	if !f.To.IsZero() && f.To.Before(f.From) {
		return f, invalid("to is before from")
	}
	return f, nil
}

func download(w http.ResponseWriter, name, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}
