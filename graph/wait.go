package graph

import (
	"errors"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// PushWait is Push for a sender that can be slowed down, such as a file that
// arrives over NATS. Even on a live lane it waits for room and never sheds. It
// fails if the lane is closed, or waits to start again after a stage's failure.
func (l *Lane) PushWait(f *stream.Frame) error {
	if !l.live {
		return l.Push(f)
	}
	select {
	case l.room <- struct{}{}:
	case <-l.ctx.Done():
		return ErrLaneClosed
	}
	err := l.pushPatient(f)
	if err != nil {
		<-l.room
	}
	return err
}

func (l *Lane) pushPatient(f *stream.Frame) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || !l.feed.entitled() {
		return ErrLaneClosed
	}
	now := time.Now()
	l.arrived(now)
	if l.checkFailure(now); now.Before(l.health.retryAt) {
		return errors.New(l.health.failure)
	}
	l.meters.received.Inc()
	f.Camera, l.turn = l.camera, turn{patient: true}
	l.enqueue(arrival{frame: f, patient: true})
	l.announce(now)
	return nil
}
