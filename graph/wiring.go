package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/streamrec/streamrec/stream"
)

// statusEdge stands where a node's id would, for the lanes' statuses.
const statusEdge = "status"

// wiring says which outlets take what each node emits. Lanes look it up for
// every value, so a reload can change the sinks under running cameras.
type wiring struct {
	outlets []*outlet
	edges   map[string][]*outlet
}

func (r *Running) deliver(from string, v any, wait bool) {
	for _, o := range r.wiring.Load().edges[from] {
		o.offer(v, wait)
	}
}

// wire opens the sinks of p, other than those that old has open and unchanged.
func (r *Running) wire(p *Pipeline, old *wiring) (*wiring, error) {
	w := &wiring{edges: map[string][]*outlet{}}
	for _, sink := range p.sinks {
		if sink.usesNATS && r.nats == nil {
			r.log.Debug("not publishing on NATS: the inputs are files, and no server is named", "sink", sink.name)
			continue
		}
		o, err := r.openSink(sink, old)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", sink.id, err), closeOutlets(w.without(old)))
		}
		w.outlets = append(w.outlets, o)
		if o.writer.statuses {
			w.edges[statusEdge] = append(w.edges[statusEdge], o)
		}
		for _, from := range sink.from {
			w.edges[from.id] = append(w.edges[from.id], o)
		}
	}
	if r.statuses != nil {
		w.outlets, w.edges[statusEdge] = append(w.outlets, r.statuses), append(w.edges[statusEdge], r.statuses)
	}
	if r.tapped != nil {
		w.outlets = append(w.outlets, r.tapped)
		if slices.Contains(r.tappedTypes, reflect.TypeFor[stream.Status]()) {
			w.edges[statusEdge] = append(w.edges[statusEdge], r.tapped)
		}
		for _, n := range slices.Concat(p.sources, p.stages) {
			if slices.Contains(r.tappedTypes, n.out) && n.emitsLast() {
				w.edges[n.id] = append(w.edges[n.id], r.tapped)
			}
		}
	}
	return w, nil
}

func (r *Running) openSink(sink *node, old *wiring) (*outlet, error) {
	for _, o := range old.outlets {
		if o.name == sink.name && sink.same(o.node) {
			return o, nil
		}
	}
	env := &SinkEnv{Log: r.log.With("sink", sink.name), NATS: r.nats, run: r, name: sink.name}
	if r.outbox != nil {
		env.Publish = r.outbox.Add
	}
	w, err := sink.newSink(sink.settings, env)
	if err != nil {
		return nil, err
	}
	o := r.newOutlet(sink.name, w, sink.in)
	o.node = sink
	return o, nil
}

// openOwnOutlets opens those for statuses and taps, which last through reloads.
func (r *Running) openOwnOutlets(taps []tap) *wiring {
	own := new(wiring)
	if r.nats != nil {
		r.statuses = r.newOutlet("(status)", writer{write: r.publishStatus})
		own.outlets = append(own.outlets, r.statuses)
	}
	if len(taps) == 0 {
		return own
	}
	for _, t := range taps {
		r.tappedTypes = append(r.tappedTypes, t.reads)
	}
	r.tapped = r.newOutlet("(output)", writer{write: func(v any) error {
		for _, t := range taps {
			if err := t.call(v); err != nil {
				r.fail(err)
				r.stop()
			}
		}
		return nil
	}}, r.tappedTypes...)
	own.outlets = append(own.outlets, r.tapped)
	return own
}

func (r *Running) publishStatus(v any) error {
	// The heartbeat will repeat it.
	if !r.nats.IsConnected() {
		return nil
	}
	status := v.(*stream.Status)
	message, err := json.Marshal(status)
	if err != nil {
		return err
	}
	return r.nats.Publish(status.Subject(), message)
}

// handOver names the successors of the outlets that next replaces, and returns all that next does not have.
func (w *wiring) handOver(next *wiring) []*outlet {
	retired := w.without(next)
	for _, old := range retired {
		for _, o := range next.outlets {
			if o.node != nil && o.name == old.name && o.node.in == old.node.in {
				old.successor.Store(o)
			}
		}
	}
	return retired
}

// without returns the outlets that other does not have.
func (w *wiring) without(other *wiring) []*outlet {
	return slices.DeleteFunc(slices.Clone(w.outlets), func(o *outlet) bool { return slices.Contains(other.outlets, o) })
}

// closeOutlets waits for the outlets to finish, side by side.
func closeOutlets(outlets []*outlet) error {
	errs := make([]error, len(outlets))
	var closing sync.WaitGroup
	for i, o := range outlets {
		closing.Go(func() {
			o.close()
			o.AwaitCompletion()
			errs[i] = o.err
		})
	}
	closing.Wait()
	return errors.Join(errs...)
}
