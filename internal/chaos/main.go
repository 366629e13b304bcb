// Command chaos checks streamrec's promises of delivery and failover, with real
// processes on loopback. It fails if one is broken. docs/deploying.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// patience bounds each wait for which streamrec promises no time.
const patience = 90 * time.Second

var (
	binary     = flag.String("streamrec", "bin/streamrec", "the `program` to test")
	rounds     = flag.Int("rounds", 20, "how often to kill or pause a worker or a NATS node; a clean stop comes before every fifth")
	outage     = flag.Duration("outage", 5*time.Minute, "how long NATS is away from a run without a cluster; 0 leaves that out")
	killWithin = flag.Duration("kill-within", 10*time.Second, "how soon a killed or paused worker's cameras must be analysed again")
	stopWithin = flag.Duration("stop-within", 2*time.Second, "the same after a clean stop")
	seed       = flag.Uint64("seed", rand.Uint64N(1e6), "chooses the order of the faults, and their victims")
	nodeConfig = flag.String("node", "", "be the NATS server that this `file` configures")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if *nodeConfig != "" {
		log.Fatal(serveNode(*nodeConfig))
	}
	if err := run(); err != nil {
		log.Fatal("FAILED: ", err)
	}
	log.Print("passed")
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "streamrec-chaos-")
	if err != nil {
		return err
	}
	film, err := shoot(ctx, dir)
	if err == nil && *rounds > 0 {
		err = withSite(ctx, dir, film, layout{name: "cluster", nodes: 3, workers: 3, rtsp: 4, frames: 2}, (*site).chaos)
	}
	if err == nil && *outage > 0 {
		err = withSite(ctx, dir, film, layout{name: "outage", nodes: 1, workers: 1, rtsp: 2}, (*site).outage)
	}
	if err != nil {
		return fmt.Errorf("%w\nseed %d; the logs are in %s", err, *seed, dir)
	}
	return os.RemoveAll(dir)
}

// await polls until check has no objection.
func await(ctx context.Context, what string, check func() error) error {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return nil
		} else if ctx.Err() != nil || time.Since(began) > patience {
			return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, ctx.Err()))
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
