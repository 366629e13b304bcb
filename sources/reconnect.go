package sources

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/camera"
)

const (
	// Waits between attempts double from firstRetry to lastRetry, each varied by half either way.
	firstRetry = 500 * time.Millisecond
	lastRetry  = 10 * time.Second
	// steadyAfter is how long an attempt must last for the waits to start over.
	steadyAfter = 15 * time.Second
	// refusedRetry follows a wrong password. Cameras lock an account after about five failures in half an hour.
	refusedRetry = 10 * time.Minute
)

// keepConnected calls connect, which delivers frames until it fails, again and
// again until ctx ends or the lane is closed. In between the camera is offline.
func keepConnected(ctx context.Context, lane *graph.Lane, connect func(context.Context) error) error {
	waits := newRetryWaits()
	for {
		began := time.Now()
		err := connect(ctx)
		if ctx.Err() != nil || errors.Is(err, graph.ErrLaneClosed) {
			return nil
		}
		if errors.Is(err, camera.ErrPassword) {
			err = fmt.Errorf("%w; the next attempt is in %.0f minutes, so as not to lock the account", err, refusedRetry.Minutes())
		}
		lane.Offline(err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(waits.after(err, time.Since(began))):
		}
	}
}

type retryWaits struct{ backoff.ExponentialBackOff }

func newRetryWaits() *retryWaits {
	return &retryWaits{backoff.ExponentialBackOff{
		InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.5,
	}}
}

// after returns the wait after an attempt that ended with err.
func (w *retryWaits) after(err error, lasted time.Duration) time.Duration {
	if lasted >= steadyAfter {
		w.Reset()
	}
	wait := w.NextBackOff()
	if errors.Is(err, camera.ErrPassword) {
		wait += refusedRetry
	}
	return wait
}
