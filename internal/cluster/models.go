package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ModelBucket is the object store's name. An object's name is its model's id.
const ModelBucket = "STREAMREC_MODELS"

// ErrRefused says that a worker cannot use a pushed model.
var ErrRefused = errors.New("refused")

// PushModel stores a model's file, tells the workers to use it, and waits for
// each one's answer. If any refuses, all go back to the model that they had, so
// that a camera's scores do not depend on its worker. An empty id returns them
// to their pipelines' models. The census has the answers, also with ErrRefused.
func PushModel(ctx context.Context, js jetstream.JetStream, id string, file []byte) (*Census, error) {
	v, err := readView(ctx, js)
	if err != nil {
		return nil, err
	}
	if id != "" {
		if err := storeModel(ctx, js, v.writes.CachedInfo().Config.Replicas, id, file); err != nil {
			return nil, fmt.Errorf("object store %s: %w", ModelBucket, err)
		}
	}
	previous := v.model.value
	if err := swap(ctx, v, modelKey, &id, v.model.revision); err != nil {
		return nil, err
	}
	pushed := v.model.revision
	for ; ; time.Sleep(stepEvery) {
		// A failed read is tried again, so that an election does not leave the push half done.
		if _, _ = v.sync(ctx, time.Now().Add(stepBudget)); v.model.revision != pushed {
			return v.census(), errors.New("another model was pushed meanwhile")
		}
		var refused, silent []string
		for _, r := range v.workers {
			if r.exists && r.value.Answered != pushed {
				silent = append(silent, r.value.Name)
			} else if r.exists && r.value.Refusal != "" {
				refused = append(refused, r.value.Name)
			}
		}
		slices.Sort(refused)
		slices.Sort(silent)
		switch {
		case len(refused) > 0 && (len(silent) == 0 || ctx.Err() != nil):
			if err := swap(context.WithoutCancel(ctx), v, modelKey, &previous, pushed); err != nil {
				return v.census(), fmt.Errorf("%w by %q, and not withdrawn: %w", ErrRefused, refused, err)
			}
			return v.census(), fmt.Errorf("%w by %q, so every worker keeps the model that it had", ErrRefused, refused)
		case len(silent) == 0:
			return v.census(), nil
		case ctx.Err() != nil:
			return v.census(), fmt.Errorf("pushed, but %q have yet to answer: %w", silent, ctx.Err())
		}
	}
}

func storeModel(ctx context.Context, js jetstream.JetStream, replicas int, id string, file []byte) error {
	store, err := js.ObjectStore(ctx, ModelBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		store, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: ModelBucket, Description: "Pushed streamrec models", Replicas: replicas})
	}
	if err != nil {
		return err
	}
	// Writing an object again would take its chunks from under a worker that reads them.
	if _, err = store.GetInfo(ctx, id); errors.Is(err, jetstream.ErrObjectNotFound) {
		_, err = store.PutBytes(ctx, id, file)
	}
	return err
}

// FetchModel returns a pushed model's file.
func (w *Worker) FetchModel(ctx context.Context, id string) ([]byte, error) {
	store, err := w.js.ObjectStore(ctx, ModelBucket)
	if err != nil {
		return nil, err
	}
	return store.GetBytes(ctx, id)
}
