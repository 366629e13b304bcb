package graph

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/model"
)

// fetchTimeout lets the largest model cross a slow network.
const fetchTimeout = 2 * time.Minute

// modelID is that of the cameras that name no model of their own, if there are any.
func (p *Pipeline) modelID() string {
	if p.general.model == nil {
		return ""
	}
	return p.general.model.ID
}

// followModel answers each push of a model.
func (r *Running) followModel() {
	var answered uint64
	r.every(tick, func() {
		id, revision := r.worker.PushedModel()
		if revision == answered {
			return
		}
		var m *Model
		var err error
		if id != "" {
			ctx, cancel := context.WithTimeout(r.ctx, fetchTimeout)
			defer cancel()
			var file []byte
			if file, err = r.worker.FetchModel(ctx, id); err == nil {
				m, err = model.Read(bytes.NewReader(file))
			} else if !errors.Is(err, jetstream.ErrObjectNotFound) && !errors.Is(err, jetstream.ErrBucketNotFound) {
				r.log.Debug("the pushed model is not fetched yet", "model", id, "error", err)
				return
			}
		}
		if err == nil {
			err = r.swapModel(m)
		}
		answered = revision
		using, refusal := r.current().modelID(), ""
		if err != nil {
			refusal = err.Error()
			r.log.Error("a pushed model is refused", "model", id, "error", err)
		} else {
			r.log.Info("model swapped", "model", using)
		}
		r.worker.Report(func(r *cluster.Report) { r.Model, r.Answered, r.Refusal = using, revision, refusal })
	})
}
