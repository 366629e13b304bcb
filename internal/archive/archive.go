// Package archive keeps in JetStream what the operator's page stores: footage,
// labels, drawings and taught models. Every worker of a cluster sees the same.
package archive

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
)

// Format is the version of what this package stores.
const Format = 1

// The names of the key-value bucket and of the object store.
const (
	recordsBucket = "streamrec-page"
	filesBucket   = "streamrec-footage"
)

// Errors that callers can match.
var (
	ErrNotFound    = errors.New("there is no such footage")
	ErrNoJetStream = errors.New("the NATS server has no JetStream, so nothing is stored")
	ErrUnreachable = errors.New("NATS is unreachable")
	ErrNoRoom      = errors.New("recording has stopped")
)

// Archive is safe for concurrent use.
type Archive struct {
	conn *nats.Conn
	site func() config.Site

	// unlabelled estimates the bytes that retention may remove.
	unlabelled atomic.Int64
	sweeping   sync.Mutex

	index index

	mu      sync.Mutex
	buckets *buckets
	records *Records
}

type buckets struct {
	js      jetstream.JetStream
	records jetstream.KeyValue
	files   jetstream.ObjectStore
	// fileStream lies beneath files.
	fileStream jetstream.Stream
}

// New returns an archive that finds or makes its buckets at first use. site gives the present settings.
func New(conn *nats.Conn, site func() config.Site) *Archive {
	return &Archive{conn: conn, site: site}
}

func (a *Archive) open(ctx context.Context) (*buckets, error) {
	if on, _ := a.conn.ConnectedServerJetStream(); !on {
		if a.conn.IsConnected() {
			return nil, ErrNoJetStream
		}
		return nil, ErrUnreachable
	}
	a.mu.Lock()
	b := a.buckets
	a.mu.Unlock()
	if b != nil {
		return b, nil
	}
	b, err := makeBuckets(ctx, a.conn, a.site().NATS.Replicas)
	if err != nil {
		return nil, fmt.Errorf("opening the page's storage in JetStream: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.buckets = b
	return b, nil
}

func makeBuckets(ctx context.Context, conn *nats.Conn, replicas int) (b *buckets, err error) {
	b = new(buckets)
	if b.js, err = jetstream.New(conn); err != nil {
		return nil, err
	}
	if b.records, err = b.js.KeyValue(ctx, recordsBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		b.records, err = bus.Replicated(replicas, func(replicas int) (jetstream.KeyValue, error) {
			return b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: recordsBucket, Replicas: replicas})
		})
	}
	if err != nil {
		return nil, err
	}
	if b.files, err = b.js.ObjectStore(ctx, filesBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		b.files, err = bus.Replicated(replicas, func(replicas int) (jetstream.ObjectStore, error) {
			return b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: filesBucket, Replicas: replicas})
		})
	}
	if err != nil {
		return nil, err
	}
	b.fileStream, err = b.js.Stream(ctx, filesStream)
	return b, err
}

func checkFormat(what string, format int) error {
	if format > Format {
		return fmt.Errorf("%s is from a newer version of streamrec: its format is %d, and this program reads up to %d", what, format, Format)
	}
	return nil
}
