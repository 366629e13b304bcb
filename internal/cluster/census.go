package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrNoCluster says that no worker has ever joined on this NATS account.
var ErrNoCluster = errors.New(`no pipeline with "cluster: true" has run on this NATS server`)

// Census is a cluster at one moment. Its JSON form is public: see docs/deploying.md.
type Census struct {
	Workers []Tally `json:"workers"`
	// Model is the id of the pushed model, if any.
	Model string `json:"model,omitempty"`
	// Cameras are by name.
	Cameras map[string]Owner `json:"-"`
}

// Tally is a worker in a Census.
type Tally struct {
	Name     string `json:"name"`
	Capacity int    `json:"capacity"`
	Cameras  int    `json:"cameras"`
	Report
	// Seen is when the server stored its last rewrite.
	Seen time.Time `json:"seen"`
}

// Owner is zero for a camera that no worker has.
type Owner struct {
	Worker string
	Epoch  uint64
}

func readView(ctx context.Context, js jetstream.JetStream) (*view, error) {
	v, err := openView(ctx, js)
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, nats.ErrNoResponders) {
		return nil, ErrNoCluster
	}
	for current := false; err == nil && !current; {
		current, err = v.sync(ctx, time.Now().Add(time.Minute))
	}
	return v, err
}

// TakeCensus reads the bucket.
func TakeCensus(ctx context.Context, js jetstream.JetStream) (*Census, error) {
	v, err := readView(ctx, js)
	if err != nil {
		return nil, err
	}
	return v.census(), nil
}

func (v *view) census() *Census {
	c, counts := &Census{Workers: []Tally{}, Model: v.model.value, Cameras: map[string]Owner{}}, map[string]int{}
	for name, r := range v.cameras {
		if w := v.workers[r.value.Worker]; w.exists {
			c.Cameras[name] = Owner{w.value.Name, r.revision}
			counts[r.value.Worker]++
		} else if r.exists {
			c.Cameras[name] = Owner{}
		}
	}
	for id, r := range v.workers {
		if r.exists {
			c.Workers = append(c.Workers, Tally{r.value.Name, r.value.Capacity, counts[id], r.value.Report, r.stored})
		}
	}
	slices.SortFunc(c.Workers, func(a, b Tally) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Seen.Compare(b.Seen)) })
	return c
}
