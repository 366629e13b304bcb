package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/stream"
)

const (
	// A camera whose worker says nothing for unheard is shown as offline, and after forgotten not at all.
	unheard   = 3 * graph.Heartbeat
	forgotten = 10 * time.Minute
	// maxStatuses bounds what names that come and go can fill.
	maxStatuses = 1 << 16
)

// statuses holds the last status of every worker's cameras, unparsed until somebody asks.
type statuses struct {
	subscription *nats.Subscription
	mu           sync.Mutex
	bySubject    map[string]heard
}

type heard struct {
	data []byte
	at   time.Time
}

func followStatuses(conn *nats.Conn, log *slog.Logger) *statuses {
	s := &statuses{bySubject: map[string]heard{}}
	var err error
	s.subscription, err = conn.Subscribe(stream.StatusPrefix+"*", func(m *nats.Msg) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if _, known := s.bySubject[m.Subject]; known || len(s.bySubject) < maxStatuses {
			s.bySubject[m.Subject] = heard{m.Data, time.Now()}
		}
	})
	if err != nil {
		log.Error("the page cannot list the cameras", "error", err)
	}
	return s
}

func (s *statuses) stop() { _ = s.subscription.Unsubscribe() } // it fails only where there is nothing to undo

func (s *statuses) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.bySubject, func(_ string, h heard) bool { return time.Since(h.at) > forgotten })
}

func (s *statuses) list() []stream.Status {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.bySubject))
	s.mu.Unlock()
	list := []stream.Status{}
	for _, h := range all {
		var status stream.Status
		if json.Unmarshal(h.data, &status) != nil || status.Camera == "" {
			continue
		}
		if time.Since(h.at) > unheard && status.State != stream.Offline {
			status.State, status.Cause, status.Since = stream.Offline, "its worker is silent", h.at.UTC()
		}
		list = append(list, status)
	}
	slices.SortFunc(list, func(a, b stream.Status) int { return cmp.Compare(a.Camera, b.Camera) })
	return list
}

func (p *page) getState(_ http.ResponseWriter, r *http.Request) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), syncEvery)
	defer cancel()
	// A full disk is no news on a site that records nothing.
	trouble := p.monitor.Trouble()
	if err := p.archive.CheckRoom(ctx, 0); err != nil && (trouble != "" || !errors.Is(err, archive.ErrNoRoom)) {
		trouble = err.Error()
	}
	m := p.model()
	return struct {
		Right   config.Right    `json:"right"`
		Cameras []stream.Status `json:"cameras"`
		Model   string          `json:"model"`
		Labels  []string        `json:"labels"`
		Trouble string          `json:"trouble"`
	}{access.RightOf(r), p.statuses.list(), m.ID, m.Labels, trouble}, nil
}
