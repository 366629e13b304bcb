package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/teach"
)

func (p *page) getTraining(http.ResponseWriter, *http.Request) (any, error) {
	return struct {
		Job   teach.Job `json:"job"`
		Model string    `json:"model"`
		Base  string    `json:"base"`
	}{p.trainer.Job(), p.model().ID, p.run.Model().ID}, nil
}

// startTraining always teaches the pipeline's own model all the clips, so that
// a label that is taken back is forgotten, and the held-out clips are new to it.
func (p *page) startTraining(w http.ResponseWriter, r *http.Request) (any, error) {
	if err := p.trainer.Start(p.ctx, p.archive, p.run.Model(), p.model()); err != nil {
		return nil, err
	}
	return p.getTraining(w, r)
}

func (p *page) discardTraining(w http.ResponseWriter, r *http.Request) (any, error) {
	p.trainer.Discard()
	return p.getTraining(w, r)
}

func (p *page) approve(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readJSON[struct{ Model string }](w, r)
	if err != nil {
		return nil, err
	}
	err = p.changeApprovals(r.Context(), func(approvals []archive.Approval) ([]archive.Approval, error) {
		switch job := p.trainer.Job(); {
		case job.Model == nil || job.ID != body.Model:
			return nil, refuse(http.StatusConflict, "that model is not the one that waits for approval")
		case job.Base != p.run.Model().ID:
			return nil, refuse(http.StatusConflict, "the pipeline's model has changed since; retrain")
		case job.ID == p.model().ID:
			return approvals, nil
		default:
			return append(approvals, archive.Approval{Model: job.ID, Base: job.Base, Time: time.Now().UTC()}), p.archive.PutModel(r.Context(), job.Model)
		}
	})
	if err != nil {
		return nil, err
	}
	return p.discardTraining(w, r)
}

func (p *page) rollBack(w http.ResponseWriter, r *http.Request) (any, error) {
	err := p.changeApprovals(r.Context(), func(approvals []archive.Approval) ([]archive.Approval, error) {
		for i, approval := range slices.Backward(approvals) {
			if approval.Base == p.run.Model().ID {
				return slices.Delete(approvals, i, i+1), nil
			}
		}
		return nil, refuse(http.StatusConflict, "the pipeline's own model is in use, so there is nothing to roll back")
	})
	if err != nil {
		return nil, err
	}
	return p.getTraining(w, r)
}

func (p *page) changeApprovals(ctx context.Context, change func([]archive.Approval) ([]archive.Approval, error)) error {
	p.approving.Lock()
	defer p.approving.Unlock()
	records, err := p.archive.Records(ctx)
	if err != nil {
		return err
	}
	approvals, err := change(slices.Clone(records.Approvals))
	if err != nil {
		return err
	}
	if err := p.archive.PutApprovals(ctx, approvals); err != nil {
		return err
	}
	if err := p.sync(ctx); err != nil {
		return err
	}
	p.log.Info("the model was changed on the page", "model", p.model().ID)
	return nil
}

func (p *page) getModel(w http.ResponseWriter, _ *http.Request) (any, error) {
	file, err := p.model().Encode()
	if err != nil {
		return nil, err
	}
	download(w, "site.model", "application/octet-stream")
	_, _ = w.Write(file) // it fails only if the client has gone
	return nil, nil
}
