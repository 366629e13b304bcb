// Package web is the operator's page and its JSON API, which docs/page.md describes.
package web

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/monitor"
	"github.com/streamrec/streamrec/internal/teach"
)

//go:embed page
var files embed.FS

const (
	// syncEvery is how soon a worker follows what was drawn or approved on another's page.
	syncEvery  = 2 * time.Second
	sweepEvery = 10 * time.Minute
	// patience bounds a background request to JetStream.
	patience = 10 * time.Second
)

// page is the graph.Attachment.
type page struct {
	*http.ServeMux
	run      *graph.Running
	log      *slog.Logger
	archive  *archive.Archive
	monitor  *monitor.Monitor
	statuses *statuses
	trainer  teach.Trainer
	applied  applied
	// approving is held while the list of approvals changes.
	approving sync.Mutex

	ctx    context.Context
	stop   context.CancelFunc
	chores sync.WaitGroup
}

// Attach is for graph.Options. It records the cameras that ask for it, also where there is no listener.
func Attach(r *graph.Running) graph.Attachment {
	p := &page{ServeMux: http.NewServeMux(), run: r, log: r.Log(), archive: archive.New(r.Conn(), r.Site)}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.monitor, p.statuses = monitor.Start(r.Conn(), p.archive, p.log), followStatuses(r.Conn(), p.log)
	p.route()

	apply := p.chore("the drawn masks and the approved model are not applied", patience, p.sync)
	// Where the storage is our own, the first frame already meets the masks and the taught model.
	if r.Site().NATS.URL == "" {
		apply()
	}
	p.chores.Go(func() { p.repeat(syncEvery, apply) })
	p.chores.Go(func() { p.repeat(sweepEvery, p.chore("old footage is not removed", sweepEvery, p.archive.Sweep)) })
	p.chores.Go(func() { p.repeat(time.Minute, p.statuses.forget) })
	return p
}

func (p *page) route() {
	static, _ := fs.Sub(files, "page") // the name is valid
	p.Handle("GET /", access.Need(config.Alerts, http.FileServerFS(static)))
	for right, routes := range map[config.Right]map[string]handler{
		config.Alerts: {
			"GET /api/state":      p.getState,
			"GET /api/events":     p.getEvents,
			"GET /api/events.csv": p.getEventsCSV,
		},
		config.View: {
			"GET /api/view":           p.getView,
			"GET /api/drawing":        p.getDrawing,
			"GET /api/footage/{name}": p.getFootage,
		},
		config.Administer: {
			"PUT /api/drawing":          p.putDrawing,
			"DELETE /api/footage":       p.eraseFootage,
			"GET /api/examples":         p.getExamples,
			"GET /api/examples.zip":     p.getExamplesZip,
			"PUT /api/examples/{id}":    p.putExample,
			"DELETE /api/examples/{id}": p.deleteExample,
			"POST /api/examples/recent": p.saveRecent,
			"POST /api/examples/file":   p.addFile,
			"GET /api/training":         p.getTraining,
			"POST /api/training":        p.startTraining,
			"DELETE /api/training":      p.discardTraining,
			"GET /api/model":            p.getModel,
			"POST /api/model/approve":   p.approve,
			"POST /api/model/roll-back": p.rollBack,
		},
	} {
		for pattern, h := range routes {
			p.Handle(pattern, access.Need(right, h))
		}
	}
}

// chore returns work that logs its failures, but not those of a NATS server that is away, which others report.
func (p *page) chore(failure string, limit time.Duration, work func(context.Context) error) func() {
	seldom := rate.Sometimes{Interval: time.Minute}
	return func() {
		ctx, cancel := context.WithTimeout(p.ctx, limit)
		defer cancel()
		err := work(ctx)
		if err != nil && p.ctx.Err() == nil && p.run.Conn().IsConnected() && !errors.Is(err, archive.ErrNoJetStream) {
			seldom.Do(func() { p.log.Warn("the page's storage failed", "effect", failure, "error", err) })
		}
	}
}

func (p *page) repeat(every time.Duration, chore func()) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for p.ctx.Err() == nil {
		chore()
		select {
		case <-ticker.C:
		case <-p.ctx.Done():
		}
	}
}

func (p *page) Observe(camera string) graph.Observer { return p.monitor.Observe(camera) }

func (p *page) Close(ctx context.Context) {
	p.stop()
	p.statuses.stop()
	p.monitor.Close(ctx)
	p.trainer.Discard()
	p.chores.Wait()
}
