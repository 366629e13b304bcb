package sources

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/camera"
)

func TestRetriesBackOffWithJitterForEver(t *testing.T) {
	waits, seen := newRetryWaits(), map[time.Duration]bool{}
	for attempt := range 1000 {
		wait := waits.after(io.EOF, 0)
		if attempt == 0 && wait > 2*firstRetry || attempt > 5 && wait < lastRetry/2 || wait > 2*lastRetry {
			t.Fatalf("attempt %d is followed by %v", attempt, wait)
		}
		seen[wait] = true
	}
	if len(seen) < 500 {
		t.Errorf("only %d different waits", len(seen))
	}
	if wait := waits.after(io.EOF, time.Hour); wait > 2*firstRetry {
		t.Errorf("a steady connection is followed by %v", wait)
	}
	if wait := waits.after(fmt.Errorf("door: %w", camera.ErrPassword), 0); wait < refusedRetry {
		t.Errorf("a wrong password is followed by %v", wait)
	}
}
