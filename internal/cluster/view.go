package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/stream"
)

// Bucket is the key-value bucket's name.
const Bucket = "STREAMREC_CLUSTER"

const (
	workerKeys, cameraKeys, modelKey = "worker.", "camera.", "model"
	keySubjects                      = "$KV." + Bucket + "."
	// answerTimeout bounds a request. A bucket without a leader answers none.
	answerTimeout = time.Second
)

// Member is what a worker says about itself.
type Member struct {
	Name     string `json:"name"`
	Capacity int    `json:"capacity"`
	// Lease is how long the others must wait for it.
	Lease time.Duration `json:"lease"`
	// Offer is a digest of its pipeline's sources. Workers share only with those of the same Offer.
	Offer string `json:"offer"`
	Report
}

// Report is the part of a Member that changes as it works.
type Report struct {
	// Load is the time in the stages, as a share of its cores' time.
	Load  float64 `json:"load"`
	Model string  `json:"model"`
	// Answered is the revision of the last push that it has dealt with, and Refusal is why it does not use that model.
	Answered uint64 `json:"answered,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

// Claim says who has a camera, and where the frames are of one that no pipeline lists.
type Claim struct {
	// Worker is an id, or empty while the camera is free.
	Worker  string `json:"worker,omitempty"`
	Source  string `json:"source,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// record is the latest that is known of a key. Its zero value is a key that was never written.
type record[T any] struct {
	value    T
	exists   bool
	revision uint64
	// stored is on the server's clock, and seen on ours.
	stored, seen time.Time
}

// view is a copy of the bucket, for one goroutine.
//
// It asks the bucket's leader for each next write. A watcher would be simpler,
// but lives on one server, and after that fails it is blind for longer than a lease.
type view struct {
	kv      jetstream.KeyValue
	writes  jetstream.Stream
	next    uint64
	workers map[string]record[Member]
	cameras map[string]record[Claim]
	model   record[string]
}

func openView(ctx context.Context, js jetstream.JetStream) (*view, error) {
	v := &view{next: 1, workers: map[string]record[Member]{}, cameras: map[string]record[Claim]{}}
	var err error
	if v.kv, err = js.KeyValue(ctx, Bucket); err == nil {
		v.writes, err = js.Stream(ctx, "KV_"+Bucket)
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", Bucket, err)
	}
	// A direct read goes to any replica, which may be behind, or frozen.
	v.writes.CachedInfo().Config.AllowDirect = false
	return v, nil
}

// sync reads new writes until there are none, or until the time is up.
func (v *view) sync(ctx context.Context, until time.Time) (current bool, err error) {
	for time.Now().Before(until) {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		m, err := v.writes.GetMsg(ctx, v.next, jetstream.WithGetMsgSubject(keySubjects+">"))
		cancel()
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		v.next = m.Sequence + 1
		v.apply(strings.TrimPrefix(m.Subject, keySubjects), m.Data, m.Sequence, m.Time)
	}
	return false, nil
}

func (v *view) apply(key string, value []byte, revision uint64, stored time.Time) {
	if id, ok := strings.CutPrefix(key, workerKeys); ok {
		v.workers[id] = v.workers[id].update(value, revision, stored)
	} else if token, ok := strings.CutPrefix(key, cameraKeys); ok {
		if name, err := stream.Unescape(token); err == nil {
			v.cameras[name] = v.cameras[name].update(value, revision, stored)
		}
	} else if key == modelKey {
		v.model = v.model.update(value, revision, stored)
	}
}

func (r record[T]) update(value []byte, revision uint64, stored time.Time) record[T] {
	if revision <= r.revision {
		return r
	}
	r = record[T]{revision: revision, stored: stored, seen: time.Now()}
	r.exists = json.Unmarshal(value, &r.value) == nil
	return r
}

// swap writes value, or deletes if that is nil, unless the key has changed since revision.
func swap[T any](ctx context.Context, v *view, key string, value *T, revision uint64) (err error) {
	var data []byte
	if value != nil {
		if data, err = json.Marshal(value); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if revision, err = v.kv.Update(ctx, key, data, revision); err == nil {
		v.apply(key, data, revision, time.Now())
	}
	return err
}

func (v *view) swapCamera(ctx context.Context, name string, claim *Claim) error {
	return swap(ctx, v, cameraKeys+stream.Escape(name), claim, v.cameras[name].revision)
}

func (v *view) swapWorker(ctx context.Context, id string, member *Member) error {
	return swap(ctx, v, workerKeys+id, member, v.workers[id].revision)
}

// owner returns the id of the worker that may be analysing a camera. One that
// the view has never heard of counts, until its absence has been written down.
func (v *view) owner(camera string) string {
	id := v.cameras[camera].value.Worker
	if w := v.workers[id]; w.revision > 0 && !w.exists {
		return ""
	}
	return id
}

// tidy removes one key that has long been deleted, since a joining worker reads them all.
func (v *view) tidy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return errors.Join(purgeOne(ctx, v, workerKeys, v.workers), purgeOne(ctx, v, cameraKeys, v.cameras))
}

func purgeOne[T any](ctx context.Context, v *view, prefix string, records map[string]record[T]) error {
	for name, r := range records {
		if !r.exists && time.Since(r.stored) > time.Hour {
			err := v.writes.Purge(ctx, jetstream.WithPurgeSubject(keySubjects+prefix+stream.Escape(name)), jetstream.WithPurgeSequence(r.revision+1))
			if err == nil {
				delete(records, name)
			}
			return err
		}
	}
	return nil
}
