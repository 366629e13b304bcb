package graph

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/model"
)

// Attachment is a service beside a live pipeline's stages, such as the operator's page.
type Attachment interface {
	// Handler serves the listener's paths other than /healthz and /metrics.
	http.Handler
	// Observe is called as each live camera is opened.
	Observe(camera string) Observer
	// Close is called once the stages have ended, while NATS is still there. It should return when ctx ends.
	Close(ctx context.Context)
}

// Observer follows one camera. It is called on the goroutines of the camera's
// stages and source, so it must be quick, and safe for concurrent use.
type Observer interface {
	// Begin says that the stages start afresh, with these settings.
	Begin(record bool, settings []any)
	// See is lent each value that no later stage refines, and what the source gives to Lane.Show.
	See(v any)
	// Close is the last call.
	Close()
}

// Show lends the camera's Observer something that the stages do not read, such as a compressed picture.
func (l *Lane) Show(v any) {
	if l.observer != nil {
		l.observer.See(v)
	}
}

// begin tells the camera's Observer of a new chain.
func (l *Lane) begin(c *chain) {
	if l.observer == nil {
		return
	}
	var settings []any
	for _, stage := range c.stages {
		settings = append(settings, c.settings[stage])
	}
	l.observer.Begin(c.record, settings)
}

// attach starts the pipeline's Attachment, before any source.
func (r *Running) attach(p *Pipeline) {
	if p.options.Attach != nil && p.Live() {
		r.attachment.Store(new(p.options.Attach(r)))
	}
}

func (r *Running) serveAttachment(w http.ResponseWriter, request *http.Request) {
	if a := r.attachment.Load(); a != nil {
		(*a).ServeHTTP(w, request)
	} else {
		http.NotFound(w, request)
	}
}

func (r *Running) detach(ctx context.Context) {
	if a := r.attachment.Load(); a != nil {
		(*a).Close(ctx)
	}
}

// Conn returns the process's NATS connection, which is nil in a run on files that names no server.
func (r *Running) Conn() *nats.Conn { return r.nats }

// Log returns the run's logger.
func (r *Running) Log() *slog.Logger { return r.log }

// Site returns the top-level settings as of the last reload, with the data folder that is in use.
func (r *Running) Site() config.Site {
	site := r.current().site
	site.DataDir = config.Path(r.DataDir)
	return site
}

// PageURL returns the address of the HTTP listener for a browser, or is empty if there is none.
func (r *Running) PageURL() string {
	switch {
	case r.HTTPAddr == "":
		return ""
	case r.Site().Access.Cert != "":
		return "https://" + r.HTTPAddr
	}
	return "http://" + r.HTTPAddr
}

// Model returns the model of the cameras that name none of their own, before any Adjustments.
func (r *Running) Model() *Model {
	if m := r.current().general.model; m != nil {
		return m
	}
	// Where every camera names its own, the general one need not be readable.
	starter, _ := model.Starter()
	return starter
}
