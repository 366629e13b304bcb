package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/stream"
)

// pipeline raises events at the least excuse, so that faults land in the middle of them.
const pipeline = `
listen: "off"
limits: {silence: 3s}
cameras: {"*": {events: {threshold: 0.05, update_every: 500ms}}}
cluster: %t
nats: {url: %q}
sources:
  frames: {type: nats}
`

// layout counts a site's processes, and its cameras of each kind.
type layout struct {
	name                         string
	nodes, workers, rtsp, frames int
}

// site is running processes and cameras, and what a subscriber hears from them.
type site struct {
	dir            string
	nodes, workers []*process
	cameras        []string
	bus            *bus.Bus
	// stopCameras may be called twice.
	stopCameras func()

	mu       sync.Mutex
	statuses map[string]stream.Status
	// online is when each epoch's first frame was taken.
	online map[uint64]time.Time
}

// withSite runs a trial, and leaves no process behind.
func withSite(ctx context.Context, dir string, f *film, l layout, trial func(*site, context.Context) error) (err error) {
	s := &site{dir: filepath.Join(dir, l.name), statuses: map[string]stream.Status{}, online: map[uint64]time.Time{}}
	defer func() {
		for _, p := range slices.Concat(s.workers, s.nodes) {
			err = errors.Join(err, p.kill())
		}
	}()
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	url, err := s.startNodes(l.nodes)
	if err != nil {
		return err
	}
	s.bus, err = bus.Open(config.NATS{URL: config.URL(url)}, "", slog.New(slog.DiscardHandler),
		nats.PingInterval(time.Second), nats.ReconnectBufSize(-1))
	if err != nil {
		return err
	}
	defer s.bus.Close()
	if err := await(ctx, "NATS", s.bus.Flush); err != nil {
		return err
	}
	if _, err := s.bus.Subscribe(stream.StatusFilter(""), s.hear); err != nil {
		return err
	}
	sources, err := s.startCameras(ctx, f, l)
	if err != nil {
		return err
	}
	defer s.stopCameras()
	if err := s.startWorkers(l.workers, fmt.Sprintf(pipeline, l.workers > 1, url)+sources); err != nil {
		return err
	}
	return trial(s, ctx)
}

func (s *site) start(list *[]*process, name string, args ...string) error {
	p := &process{name: name, log: filepath.Join(s.dir, name+".log"), args: args}
	*list = append(*list, p)
	return p.start()
}

// vacant returns addresses that were free a moment ago.
func vacant(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func (s *site) startNodes(n int) (url string, err error) {
	self, err1 := os.Executable()
	addresses, err2 := vacant(2 * n)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	clients, routes := addresses[:n], addresses[n:]
	for i := range n {
		name := fmt.Sprint("node", i+1)
		path := filepath.Join(s.dir, name)
		text := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream {store_dir: %q, sync_interval: always}\n", name, clients[i], path)
		if n > 1 {
			text += fmt.Sprintf("cluster {name: chaos, listen: %q, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		if err := errors.Join(os.WriteFile(path+".conf", []byte(text), 0o600), s.start(&s.nodes, name, self, "-node", path+".conf")); err != nil {
			return "", err
		}
	}
	return "nats://" + strings.Join(clients, ",nats://"), nil
}

// startCameras returns the pipeline's lines for them.
func (s *site) startCameras(ctx context.Context, f *film, l layout) (sources string, err error) {
	server, err := testcam.Listen(testcam.Options{})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	var publishing sync.WaitGroup
	s.stopCameras = sync.OnceFunc(func() { cancel(); server.Close(); publishing.Wait() })
	for i := range l.rtsp {
		name := fmt.Sprint("rtsp", i+1)
		camera, err := server.Add(name, f.clip)
		if err != nil {
			s.stopCameras()
			return "", err
		}
		s.cameras, sources = append(s.cameras, name), sources+fmt.Sprintf("  %s: %s\n", name, camera.URL)
	}
	for i := range l.frames {
		name := fmt.Sprint("frames", i+1)
		s.cameras = append(s.cameras, name)
		publishing.Go(func() { f.publish(ctx, s.bus.Conn, name) })
	}
	return sources, nil
}

func (s *site) startWorkers(n int, text string) error {
	path := filepath.Join(s.dir, "pipeline.yaml")
	err := os.WriteFile(path, []byte(text), 0o600)
	for i := 0; i < n && err == nil; i++ {
		name := fmt.Sprint("worker", i+1)
		err = s.start(&s.workers, name, *binary, "run", "-c", path, "--worker", name, "--data-dir", filepath.Join(s.dir, name),
			"--log-json", "--log-level", "debug")
	}
	return err
}

func (s *site) hear(m *nats.Msg) {
	var status stream.Status
	s.mu.Lock()
	defer s.mu.Unlock()
	if json.Unmarshal(m.Data, &status) != nil || status.Epoch < s.statuses[status.Camera].Epoch {
		return
	}
	s.statuses[status.Camera] = status
	if _, seen := s.online[status.Epoch]; !seen && analysing(status) {
		s.online[status.Epoch] = status.Since
	}
}

func analysing(s stream.Status) bool { return s.State == stream.Online || s.State == stream.Degraded }
