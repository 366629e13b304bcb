package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/oklog/ulid/v2"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
)

const (
	stepEvery  = 200 * time.Millisecond
	renewEvery = time.Second
	// stepBudget bounds the reading, and the writing, between two chances to renew.
	stepBudget = 400 * time.Millisecond
	// margin is how much sooner a worker stops than another may start.
	margin = time.Second
	// grace is the time that a worker needs to renew once JetStream answers again.
	grace = 2500 * time.Millisecond
	// leaveTimeout keeps stopping quick. If it passes, the others wait out the lease.
	leaveTimeout = 700 * time.Millisecond
)

var errOutOfTouch = errors.New("out of touch with the cluster")

// Worker is this process's part in a cluster. Its methods are safe for concurrent use.
type Worker struct {
	js       jetstream.JetStream
	replicas int
	log      *slog.Logger
	seldom   rate.Sometimes

	// These belong to Run.
	view *view
	id   string
	// renewed is when the last acknowledged rewrite was sent, and is zero before the id's first.
	renewed time.Time
	// inTouch is when JetStream began to answer without fail.
	inTouch   time.Time
	conflicts int

	mu     sync.Mutex
	member Member
	offer  Offer
	lease  *lease
	holds  map[string]*Hold
	// found has the guests to write down, and idle those to delete.
	found map[string]Claim
	idle  map[string]bool
	// elsewhere has every camera in the view, and says whether another worker has it.
	elsewhere map[string]bool
	model     record[string]
}

// NewWorker returns a worker that has yet to Run.
func NewWorker(js jetstream.JetStream, site config.Site, log *slog.Logger) *Worker {
	host, _ := os.Hostname()
	return &Worker{
		js: js, replicas: site.NATS.Replicas, log: log, seldom: rate.Sometimes{Interval: time.Minute}, id: ulid.Make().String(),
		member: Member{
			Name: cmp.Or(site.Worker.Name, host, "worker"), Capacity: cmp.Or(site.Worker.Capacity, runtime.GOMAXPROCS(0)), Lease: site.Worker.Lease,
		},
		lease: new(lease), holds: map[string]*Hold{}, found: map[string]Claim{}, idle: map[string]bool{},
	}
}

// Name is the worker's name for people. It need not be unique.
func (w *Worker) Name() string { return w.member.Name }

// Holds returns the worker's cameras.
func (w *Worker) Holds() map[string]*Hold {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.holds)
}

// PushedModel returns the id of the model that all workers are to use, if any, and the revision of that push.
func (w *Worker) PushedModel() (id string, revision uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.model.value, w.model.revision
}

// Report changes what the next rewrite tells the others.
func (w *Worker) Report(change func(*Report)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.member.Report)
}

// Err is nil while the worker may analyse.
func (w *Worker) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.lease.valid() {
		return errOutOfTouch
	}
	return nil
}

// Run takes part in the cluster until ctx ends, and then hands all cameras back.
func (w *Worker) Run(ctx context.Context) {
	ticker := time.NewTicker(stepEvery)
	defer ticker.Stop()
	for {
		err := w.step(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			w.inTouch = time.Time{}
			w.seldom.Do(func() { w.log.Warn("the cluster's JetStream does not answer; retrying", "error", err) })
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			w.view = nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			w.leave(ctx)
			return
		}
	}
}

func (w *Worker) step(ctx context.Context) error {
	if len(w.Holds()) > 0 && w.Err() != nil {
		w.log.Warn("out of touch with the cluster, so this worker's cameras have stopped")
		w.dropAll(false)
	}
	if w.view == nil {
		if err := w.open(ctx); err != nil {
			return err
		}
	}
	current, err := w.view.sync(ctx, time.Now().Add(stepBudget))
	if err != nil {
		return err
	}
	if me := w.view.workers[w.id]; !me.exists && (me.revision > 0 || current && !w.renewed.IsZero()) {
		w.log.Warn("the cluster has given this worker up; joining afresh")
		w.dropAll(false)
		w.id, w.renewed = ulid.Make().String(), time.Time{}
	}
	if (current || w.view.workers[w.id].exists) && time.Since(w.renewed) >= renewEvery-stepEvery/2 {
		if err := w.renew(ctx); err != nil {
			return err
		}
	}
	if !current || w.Err() != nil {
		return nil
	}
	w.inTouch = cmp.Or(w.inTouch, time.Now())
	if err := w.evict(ctx); err != nil {
		return err
	}
	// A key that another worker has removed refuses every claim until this one has tidied it away too.
	if err := w.view.tidy(ctx); err != nil {
		w.log.Debug("old keys stay for now", "error", err)
	}
	return w.share(ctx)
}

func (w *Worker) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*answerTimeout)
	defer cancel()
	if w.view, err = openView(ctx, w.js); !errors.Is(err, jetstream.ErrBucketNotFound) {
		return err
	}
	_, err = bus.Replicated(w.replicas, func(replicas int) (jetstream.KeyValue, error) {
		return w.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: Bucket, Description: "Which streamrec worker has which camera", Replicas: replicas, MaxBytes: 64 << 20,
		})
	})
	if err != nil {
		return fmt.Errorf("bucket %s: %w", Bucket, err)
	}
	w.view, err = openView(ctx, w.js)
	return err
}

func (w *Worker) renew(ctx context.Context) error {
	w.mu.Lock()
	member := w.member
	w.mu.Unlock()
	sent := time.Now()
	if err := w.view.swapWorker(ctx, w.id, &member); err != nil {
		// One conflict is a rewrite whose answer was lost. Several mean that the bucket is another.
		if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			if w.conflicts++; w.conflicts%3 == 0 {
				w.view = nil
			}
		}
		return err
	}
	if w.Err() != nil {
		// Holds that have lapsed stay so. The cameras are claimed again, under new epochs.
		w.dropAll(false)
		w.inTouch = time.Time{}
		w.log.Info("joined the cluster", "worker", member.Name, "capacity", member.Capacity)
	}
	w.renewed, w.conflicts = sent, 0
	w.lease.until.Store(new(sent.Add(member.Lease - margin)))
	return nil
}

// dropAll ends the lease, and with it every Hold.
func (w *Worker) dropAll(byChoice bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range w.holds {
		h.released.Store(byChoice && h.Valid())
	}
	w.lease.until.Store(nil)
	w.lease = new(lease)
	clear(w.holds)
}

// evict deletes the workers whose leases are over, and those that only a claim still names.
func (w *Worker) evict(ctx context.Context) error {
	for _, c := range w.view.cameras {
		if id := c.value.Worker; id != "" && w.view.workers[id].revision == 0 {
			return w.view.swapWorker(ctx, id, nil)
		}
	}
	// After an election every worker looks silent.
	if time.Since(w.inTouch) < grace {
		return nil
	}
	for id, r := range w.view.workers {
		if r.exists && id != w.id && time.Since(r.seen) > r.value.Lease {
			if err := w.view.swapWorker(ctx, id, nil); err != nil {
				return err
			}
			w.log.Warn("a worker is silent, so its cameras move", "worker", r.value.Name)
		}
	}
	return nil
}

// leave frees all cameras with one write.
func (w *Worker) leave(ctx context.Context) {
	w.dropAll(true)
	if w.view == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	if _, err := w.view.kv.Put(ctx, workerKeys+w.id, nil); err != nil {
		w.log.Warn("the cluster was not told of this stop, so the cameras move only after the lease", "error", err)
	}
}
