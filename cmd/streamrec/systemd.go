package main

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// notifySystemd does nothing outside a unit of Type=notify.
func notifySystemd(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		slog.Warn("systemd cannot be notified", "error", err)
	}
}

// watchdogTicks never delivers unless the unit sets WatchdogSec.
func watchdogTicks() <-chan time.Time {
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		slog.Warn("systemd's watchdog is not fed", "error", err)
	}
	return time.Tick(limit / 4)
}

// feedWatchdog asks the cameras' lanes first, so that a deadlocked run falls
// silent. A camera or a server that is down is no reason for a restart.
func feedWatchdog(r *graph.Running) {
	states, cameras := r.CameraStates(), 0
	for _, count := range states {
		cameras += count
	}
	notifySystemd(fmt.Sprintf("%s\nSTATUS=%d of %d cameras online", daemon.SdNotifyWatchdog, states[stream.Online], cameras))
}
