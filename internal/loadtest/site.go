package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/stream"
)

// stagger spreads the cameras' first frames, so that their frames, key frames and actions do not coincide.
const stagger = 3 * time.Second

// site is test cameras, a streamrec that watches them, and a subscriber.
type site struct {
	*process
	// ctx also ends if streamrec does.
	ctx     context.Context
	stop    context.CancelCauseFunc
	server  *testcam.Server
	cameras map[string]*camera
	conn    *nats.Conn
	rolling sync.WaitGroup

	mu       sync.Mutex
	events   []received
	statuses []stream.Status
}

type camera struct {
	*testcam.Camera
	name    string
	footage footage
}

// received is an event with the time at which the subscriber had it.
type received struct {
	stream.Event
	at time.Time
}

// openSite returns once all the cameras play. They share the footage out in turn.
func (t *trial) openSite(ctx context.Context, cameras int, shown []footage) (*site, error) {
	server, err := testcam.Listen(testcam.Options{})
	if err != nil {
		return nil, err
	}
	s := &site{server: server, cameras: map[string]*camera{}}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	if err := s.start(t, cameras, shown); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) start(t *trial, cameras int, shown []footage) (err error) {
	// An update with every window gives many more delays to measure.
	var pipeline strings.Builder
	pipeline.WriteString("nats: {listen: '127.0.0.1:0'}\nlisten: '127.0.0.1:0'\ncameras: {'*': {events: {update_every: 0s}}}\nsources:\n")
	for i := range cameras {
		c := &camera{name: fmt.Sprintf("camera%03d", i), footage: shown[i%len(shown)]}
		if c.Camera, err = s.server.Add(c.name, c.footage.Clip); err != nil {
			return err
		}
		c.Stall()
		s.cameras[c.name] = c
		s.rolling.Go(func() { s.roll(c, stagger*time.Duration(i)/time.Duration(cameras)) })
		fmt.Fprintf(&pipeline, "  %s: {type: rtsp, url: '%s'}\n", c.name, c.URL)
	}
	dir, err := os.MkdirTemp(t.dir, "site")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "pipeline.yaml")
	if err := os.WriteFile(path, []byte(pipeline.String()), 0o600); err != nil {
		return err
	}
	if s.process, err = startProcess(s.ctx, t.binary, []string{"run", "-c", path, "--model", t.model, "--data-dir", dir}, s.stop); err != nil {
		return err
	}
	if s.conn, err = nats.Connect(s.natsURL); err != nil {
		return err
	}
	for _, prefix := range []string{stream.DetectionsPrefix, stream.StatusPrefix} {
		if _, err := s.conn.Subscribe(prefix+">", s.receive); err != nil {
			return err
		}
	}
	s.rolling.Wait()
	return context.Cause(s.ctx)
}

// roll starts a camera's footage once streamrec listens. Offsets then count from
// the footage's first frame, so an event's offset says when its frame was due.
func (s *site) roll(c *camera, after time.Duration) {
	const patience, handshake = 3 * time.Minute, 300 * time.Millisecond
	select {
	case <-s.ctx.Done():
	case <-time.After(patience):
		s.stop(fmt.Errorf("streamrec did not connect to %s in %v", c.name, patience))
	case <-c.Watched():
		if sleep(s.ctx, handshake+after) == nil {
			s.play(c, c.footage.Clip)
		}
	}
}

func (s *site) play(c *camera, clip *testcam.Clip) {
	if err := c.Play(clip); err != nil {
		s.stop(err)
	}
}

func (s *site) receive(m *nats.Msg) {
	event, status := received{at: time.Now()}, stream.Status{}
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if strings.HasPrefix(m.Subject, stream.StatusPrefix) {
		err = json.Unmarshal(m.Data, &status)
		s.statuses = append(s.statuses, status)
	} else {
		err = json.Unmarshal(m.Data, &event.Event)
		s.events = append(s.events, event)
	}
	if err != nil {
		s.stop(fmt.Errorf("a message on %s: %w", m.Subject, err))
	}
}

// heard returns what the subscriber has received so far.
func (s *site) heard() ([]received, []stream.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events), slices.Clone(s.statuses)
}

func (s *site) close() {
	s.stop(nil)
	s.rolling.Wait()
	if s.conn != nil {
		s.conn.Close()
	}
	if s.process != nil {
		<-s.exited
	}
	s.server.Close()
}
