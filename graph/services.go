package graph

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/stream"
)

// openServices starts NATS and the HTTP listener, where the sources are live or
// the pipeline asks for them, and returns what closes them.
func (r *Running) openServices(p *Pipeline) (closeAll func() error, err error) {
	closeNATS := func() error { return nil }
	if s := p.site.NATS; p.Live() || s.URL != "" || s.Listen != "" {
		if closeNATS, err = r.openNATS(p); err != nil {
			return nil, err
		}
	}
	if listen := p.site.Listen; listen == listenOff || listen == "" && !p.Live() {
		return closeNATS, nil
	}

	secure, err := access.TLS(p.site.Access)
	if err != nil {
		return nil, errors.Join(err, closeNATS())
	}
	listener, err := net.Listen("tcp", cmp.Or(p.site.Listen, config.DefaultListen))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w (choose another address with --listen)", err), closeNATS())
	}
	r.HTTPAddr = listener.Addr().String()
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", r.serveAttachment)
	mux.HandleFunc("GET /healthz", r.serveHealth)
	mux.Handle("GET /metrics", access.Need(config.Alerts, promhttp.HandlerFor(r.metrics.registry(r), promhttp.HandlerOpts{})))
	server := &http.Server{
		Handler: access.Guard(p.site.Access, mux), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(r.log.Handler(), slog.LevelDebug), // a stranger's failed handshakes would flood the log
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			r.log.Error("the HTTP listener failed", "error", err)
		}
	})
	return func() error {
		defer serving.Wait()
		return errors.Join(server.Close(), closeNATS())
	}, nil
}

// serveHealth fails only while events cannot be kept or stored. A camera that is
// down is no reason for a supervisor to restart the others.
func (r *Running) serveHealth(w http.ResponseWriter, _ *http.Request) {
	health := struct {
		Status  string               `json:"status"`
		Cameras map[stream.State]int `json:"cameras"`
	}{"ok", r.CameraStates()}
	w.Header().Set("Content-Type", "application/json")
	if err := r.deliveryErr(); err != nil {
		// The cause is in the log, since anyone may ask here.
		health.Status, _, _ = strings.Cut(err.Error(), ":")
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(health) // it fails only if the client has gone
}
