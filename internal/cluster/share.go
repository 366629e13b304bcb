package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Offer is what a worker's pipeline can analyse.
type Offer struct {
	// Cameras are those that it lists, and Sources those whose cameras are guests. Both are sorted.
	Cameras, Sources []string
	// Limit is the most cameras for each worker, beyond which no guest is taken.
	Limit int
}

// SetOffer is called before Run, and again when the pipeline changes.
func (w *Worker) SetOffer(o Offer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.offer, w.member.Offer = o, fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q", o.Cameras, o.Sources)))
}

// Discover notes a guest whose frames arrive on a subject, and says whether a worker
// takes them. Of another worker it knows only what the bucket said a step ago.
func (w *Worker) Discover(camera, source, subject string) (taken bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if h := w.holds[camera]; h != nil {
		return h.listening.Load() && h.Valid()
	}
	taken, known := w.elsewhere[camera]
	if !known && len(w.found) < w.offer.Limit {
		w.found[camera] = Claim{Source: source, Subject: subject}
	}
	return taken
}

// Forget deletes one of this worker's guests, until its next frame.
func (w *Worker) Forget(camera string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle[camera] = true
}

// share does this worker's part of the plan, as far as the time allows.
func (w *Worker) share(ctx context.Context) error {
	v, elsewhere := w.view, map[string]bool{}
	for name, r := range v.cameras {
		if r.exists {
			owner := v.owner(name)
			elsewhere[name] = owner != "" && owner != w.id
		}
	}
	w.mu.Lock()
	offer, digest, found, idle, holds := w.offer, w.member.Offer, w.found, w.idle, maps.Clone(w.holds)
	w.found, w.idle, w.elsewhere, w.model = map[string]Claim{}, map[string]bool{}, elsewhere, v.model
	w.mu.Unlock()

	seats, unanimous := w.peers(digest)
	planned := plan(seats, w.camerasOf(seats, offer, idle), v.owner)
	until := time.Now().Add(stepBudget)
	for name := range elsewhere {
		claim, owner := v.cameras[name].value, v.owner(name)
		var err error
		switch {
		case time.Now().After(until):
			return nil
		case owner == w.id && planned[name] == "", owner == "" && planned[name] == "" && unanimous:
			w.release(name)
			err = v.swapCamera(ctx, name, nil)
		case owner == w.id && planned[name] != w.id:
			w.release(name)
			claim.Worker = ""
			err = v.swapCamera(ctx, name, &claim)
		}
		if err != nil {
			return err
		}
	}
	for name, h := range holds {
		// Someone has edited the bucket, or the pipeline now lists a camera that was a guest.
		if v.cameras[name].revision != h.Epoch || h.Source != "" && offer.lists(name) {
			w.release(name)
		}
	}
	for name, id := range planned {
		if owner := v.owner(name); id == w.id && holds[name] == nil && (owner == "" || owner == w.id) && time.Now().Before(until) {
			if err := w.claim(ctx, name, offer); err != nil {
				return err
			}
		}
	}
	for name, claim := range found {
		if !v.cameras[name].exists && !offer.lists(name) && len(elsewhere) < offer.Limit*len(seats) && time.Now().Before(until) {
			if err := v.swapCamera(ctx, name, &claim); err != nil {
				return err
			}
			w.mu.Lock()
			elsewhere[name] = false
			w.mu.Unlock()
		}
	}
	return nil
}

func (o Offer) lists(camera string) bool {
	_, found := slices.BinarySearch(o.Cameras, camera)
	return found
}

// peers returns the workers to share with, this one among them, and whether no other exists.
func (w *Worker) peers(digest string) (seats []seat, unanimous bool) {
	unanimous = true
	for id, r := range w.view.workers {
		// A camera given to a worker that has just died would go unwatched until its lease is over.
		if id == w.id || r.exists && r.value.Offer == digest && time.Since(r.seen) < grace {
			seats = append(seats, seat{id, r.value.Capacity})
		} else if r.exists {
			unanimous = false
		}
	}
	slices.SortFunc(seats, func(a, b seat) int { return cmp.Compare(a.id, b.id) })
	return seats, unanimous
}

// camerasOf returns the cameras that the pipeline can analyse, and that no worker but the seats has.
func (w *Worker) camerasOf(seats []seat, offer Offer, idle map[string]bool) []string {
	cameras := slices.Clone(offer.Cameras)
	for name, r := range w.view.cameras {
		if r.exists && slices.Contains(offer.Sources, r.value.Source) && !offer.lists(name) && !idle[name] {
			cameras = append(cameras, name)
		}
	}
	slices.Sort(cameras)
	return slices.DeleteFunc(cameras, func(name string) bool {
		owner := w.view.owner(name)
		return owner != "" && !slices.ContainsFunc(seats, func(s seat) bool { return s.id == owner })
	})
}

// claim writes even over this worker's own claim, so that a release which is still on its way fails.
func (w *Worker) claim(ctx context.Context, name string, offer Offer) error {
	claim := w.view.cameras[name].value
	if offer.lists(name) {
		claim = Claim{}
	}
	claim.Worker = w.id
	if err := w.view.swapCamera(ctx, name, &claim); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holds[name] = &Hold{Camera: name, Source: claim.Source, Subject: claim.Subject, Epoch: w.view.cameras[name].revision, lease: w.lease}
	return nil
}

// release stops a camera's frames before any other worker can hear of it.
func (w *Worker) release(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if h := w.holds[name]; h != nil {
		h.released.Store(true)
		delete(w.holds, name)
	}
}
