package graph

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/stream"
)

const (
	// Heartbeat is the longest time between two statuses of a live camera.
	Heartbeat = 5 * time.Second
	// A failed lane starts again after a pause that doubles between these bounds.
	minRetry, maxRetry = time.Second, time.Minute

	awaitingFrames = "no frame yet"
)

// health is what a live lane knows about its camera. The lane's lock guards it.
type health struct {
	// seen is the time of the last frame, or of opening.
	seen    time.Time
	wasSeen bool
	// offline is the cause, or empty while frames arrive.
	offline string

	failure    string
	retryAt    time.Time
	retryPause time.Duration

	status, logged stream.Status
	logs           *rate.Limiter
}

// Offline reports that the camera was lost, or that another attempt to reach it
// failed. Its stages end, and start afresh at the next Push, which counts as a
// reconnect. The graph logs it, without flooding. The cause is published, so it
// must hold no password.
func (l *Lane) Offline(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A source that is being stopped sees its connection fail, which is no news.
	if l.live && !l.closed && l.ctx.Err() == nil {
		l.lose(fmt.Sprint(cause))
		l.announce(time.Now())
	}
}

func (l *Lane) lose(cause string) {
	l.health.offline = cmp.Or(cause, string(stream.Offline))
	l.turn = turn{}
	l.retire(stream.ReasonOffline)
}

func (l *Lane) arrived(now time.Time) {
	h := &l.health
	if h.offline != "" && h.wasSeen {
		l.meters.reconnects.Inc()
	}
	h.seen, h.wasSeen, h.offline = now, true, ""
}

// checkFailure ends the stages if one has failed, and sets when to try again.
func (l *Lane) checkFailure(now time.Time) {
	if l.chain == nil || l.chain.err() == nil {
		return
	}
	h := &l.health
	if now.Sub(h.retryAt) > maxRetry {
		h.retryPause = 0
	}
	h.retryPause = min(max(2*h.retryPause, minRetry), maxRetry)
	h.failure, h.retryAt = l.chain.err().Error(), now.Add(h.retryPause)
	l.retire(stream.ReasonFailed)
	l.announce(now)
}

// watch notices what no frame announces. It says whether the lane is an idle guest.
func (l *Lane) watch(now time.Time, silence, idle time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false
	}
	quiet := now.Sub(l.health.seen)
	if quiet > silence && (l.health.offline == "" || l.health.offline == awaitingFrames) {
		l.lose(fmt.Sprintf("no frame for %v", silence))
	}
	l.checkFailure(now)
	l.announce(now)
	return l.guest && quiet > idle
}

func (l *Lane) state(now time.Time) (state stream.State, cause string) {
	var picture *stream.State
	if l.chain != nil {
		picture = l.chain.picture.Load()
	}
	switch h := &l.health; {
	case h.offline != "":
		return stream.Offline, h.offline
	case h.failure != "" && l.chain == nil:
		return stream.Failed, h.failure
	case picture != nil && *picture != stream.Online:
		return *picture, ""
	case l.turn.resting || now.Sub(l.turn.lastShed) < degradedFor:
		return stream.Degraded, ""
	}
	return stream.Online, ""
}

// announce publishes a live camera's status if it has changed or the heartbeat is due.
func (l *Lane) announce(now time.Time) {
	if !l.live || !l.feed.entitled() {
		return
	}
	h := &l.health
	state, cause := l.state(now)
	if l.chain != nil {
		h.failure = ""
	}
	if s := &h.status; state != s.State || cause != s.Cause || now.Sub(s.Time) >= Heartbeat-tick {
		if state != s.State {
			s.Since = now.UTC()
		}
		// Time keeps its monotonic reading here, and loses it in the message.
		s.Camera, s.State, s.Cause, s.Time, s.Model = l.camera, state, cause, now, l.route.model.ID
		message := *s
		message.Time = now.UTC()
		if hold := l.feed.hold; hold != nil {
			message.Worker, message.Epoch = l.run.worker.Name(), hold.Epoch
		}
		if t := l.lastScored.Load(); t != nil {
			message.LastScored = new(t.UTC())
		}
		l.run.deliver(statusEdge, &message, false)
	}
	// A camera that flaps is logged less often, but its latest state always is in the end.
	if (state != h.logged.State || cause != h.logged.Cause) && !l.closed && h.logs.AllowN(now, 1) {
		h.logged = h.status
		level, attrs := slog.LevelWarn, []slog.Attr(nil)
		if state == stream.Online {
			level = slog.LevelInfo
		}
		if cause != "" {
			attrs = append(attrs, slog.String("cause", cause))
		}
		l.log.LogAttrs(context.Background(), level, "camera "+string(state), attrs...)
	}
}

// answerRollCalls subscribes for as long as the connection lasts.
func (r *Running) answerRollCalls() {
	seldom := rate.NewLimiter(rate.Every(tick), 1)
	_, _ = r.nats.Subscribe(stream.RollCallSubject, func(*nats.Msg) { // only a closed connection fails
		if seldom.Wait(r.ctx) != nil {
			return
		}
		for _, l := range r.openLanes(func(l *Lane) bool { return l.live }) {
			l.mu.Lock()
			l.health.status.Time = time.Time{}
			l.announce(time.Now())
			l.mu.Unlock()
		}
	})
}

// CameraStates counts the live cameras by state. It takes the locks that every
// frame needs, so it returns only while the run is not deadlocked on them.
func (r *Running) CameraStates() map[stream.State]int {
	counts := map[stream.State]int{}
	for _, l := range r.openLanes(func(l *Lane) bool { return l.live }) {
		counts[l.currentState()]++
	}
	return counts
}

// currentState returns the state last announced.
func (l *Lane) currentState() stream.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.health.status.State, stream.Offline)
}
