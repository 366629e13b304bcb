package web

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/archive"
)

// applied is what this worker has taken from the archive.
type applied struct {
	mu      sync.Mutex
	records *archive.Records
	// models holds the taught ones, by the id of the model that each replaces.
	models atomic.Pointer[map[string]*graph.Model]
}

// model returns that of the cameras that name none of their own.
func (p *page) model() *graph.Model {
	base := p.run.Model()
	if models := p.applied.models.Load(); models != nil && (*models)[base.ID] != nil {
		return (*models)[base.ID]
	}
	return base
}

// sync gives the cameras the stored drawings and the approved models.
func (p *page) sync(ctx context.Context) error {
	a := &p.applied
	a.mu.Lock()
	defer a.mu.Unlock()
	records, err := p.archive.Records(ctx)
	if errors.Is(err, archive.ErrNoJetStream) && a.records == nil {
		p.monitor.SetDrawings(nil) // Nothing can have been drawn, so no picture need wait.
	}
	if err != nil {
		return err
	}
	if old := a.records; old == records ||
		old != nil && reflect.DeepEqual(old.Drawings, records.Drawings) && reflect.DeepEqual(old.Approvals, records.Approvals) {
		a.records = records
		return nil
	}
	p.monitor.SetDrawings(records.Drawings)

	latest := map[string]string{}
	for _, approval := range records.Approvals {
		latest[approval.Base] = approval.Model
	}
	// A model that cannot be read does not keep the masks from the cameras.
	models := map[string]*graph.Model{}
	var errs []error
	for base, id := range latest {
		if was := a.models.Load(); was != nil && (*was)[base] != nil {
			if models[base] = (*was)[base]; models[base].ID == id {
				continue
			}
		}
		if m, err := p.archive.Model(ctx, id); err != nil {
			errs = append(errs, fmt.Errorf("model %s: %w", id, err))
		} else {
			models[base] = m
		}
	}
	a.models.Store(&models)
	err = errors.Join(append(errs, p.run.Adjust(graph.Adjustments{
		Models:   models,
		Settings: func(camera string, settings any) { records.Drawings[camera].AddTo(settings) },
	}))...)
	if err == nil {
		a.records = records
	}
	return err
}
