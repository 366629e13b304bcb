package graph

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/outbox"
)

// At the end, waiting events are sent for lastCall if the run was told to stop,
// and for lastCallOfFiles if it has read its files.
const lastCall, lastCallOfFiles = 400 * time.Millisecond, 30 * time.Second

// openNATS opens the data folder, the connection and the outbox, and returns what closes them.
func (r *Running) openNATS(p *Pipeline) (closeAll func() error, err error) {
	temporary, release, err := r.openDataDir(p)
	if err != nil {
		return nil, err
	}
	var options []nats.Option
	if p.site.Cluster {
		// A worker must give up on a frozen server, and find another, within its lease.
		options = append(options, nats.PingInterval(p.site.Worker.Lease/8), nats.Timeout(time.Second))
	}
	b, err := bus.Open(p.site.NATS, r.DataDir, r.log, options...)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	if b.Embedded() {
		// The page reads the stream from the start. The outbox reports a failure, and tries again.
		_, _ = eventlog.Ensure(context.Background(), b.JetStream, p.site.NATS)
	}
	var journal string
	if r.keeps = !temporary; r.keeps {
		journal = filepath.Join(r.DataDir, "outbox.db")
	}
	r.nats, r.NATSURL, r.outbox = b.Conn, b.URL, outbox.Open(journal, b, p.site.NATS, r.log)
	if p.site.Cluster {
		r.worker = cluster.NewWorker(b.JetStream, p.site, r.log)
	}
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), lastCall)
		if !p.Live() && r.interrupt.Err() == nil {
			cancel()
			ctx, cancel = context.WithTimeout(r.interrupt, lastCallOfFiles)
		}
		defer cancel()
		err := r.outbox.Close(ctx)
		_ = b.Close() // the outbox has accounted for every event, and statuses need none
		return errors.Join(err, release())
	}, nil
}

func (r *Running) deliveryErr() error {
	if r.outbox == nil {
		return nil
	}
	if err := r.outbox.Err(); err != nil || r.worker == nil {
		return err
	}
	return r.worker.Err()
}
