// Package testnats runs a NATS server that a test can stop and start again.
package testnats

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/streamrec/streamrec/config"
)

// Server keeps its port and its data through a restart.
type Server struct {
	URL config.URL

	t       testing.TB
	options *server.Options
	running *server.Server
}

// Start runs a server with JetStream on loopback until the test ends. Each change may alter its options.
func Start(t testing.TB, changes ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{t: t, options: &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}}
	for _, change := range changes {
		change(s.options)
	}
	s.Resume()
	s.options.Port, s.URL = s.running.Addr().(*net.TCPAddr).Port, config.URL(s.running.ClientURL())
	t.Cleanup(s.Stop)
	return s
}

// Stop returns once the server is down.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// Resume undoes Stop.
func (s *Server) Resume() {
	s.t.Helper()
	var err error
	if s.running, err = server.NewServer(s.options.Clone()); err != nil {
		s.t.Fatal(err)
	}
	if s.running.Start(); !s.running.ReadyForConnections(time.Minute) {
		s.t.Fatal("the NATS server did not start")
	}
}

// Await polls until something holds, and fails the test if that takes a minute.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
