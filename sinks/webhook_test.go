package sinks_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

// secret holds signingKey.
const signingKey, secret = "twenty-four bytes of key", "whsec_dHdlbnR5LWZvdXIgYnl0ZXMgb2Yga2V5"

// receiver takes the requests whose signature is right, once it has run out of refusals.
type receiver struct {
	refusals []int
	mu       sync.Mutex
	ids      []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, _ := io.ReadAll(request.Body)
	id, mac := request.Header.Get("webhook-id"), hmac.New(sha256.New, []byte(signingKey))
	fmt.Fprintf(mac, "%s.%s.%s", id, request.Header.Get("webhook-timestamp"), body)
	switch {
	case request.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), !strings.Contains(string(body), cameraName):
		w.WriteHeader(http.StatusBadRequest)
	case len(r.refusals) > 0:
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(r.refusals[0])
		r.refusals = r.refusals[1:]
	default:
		r.ids = append(r.ids, id)
	}
}

// await passes over repeats, which a stop or a reload may cause.
func (r *receiver) await(t *testing.T, ids ...string) {
	t.Helper()
	testnats.Await(t, fmt.Sprint(ids), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Equal(slices.Compact(slices.Clone(r.ids)), ids)
	})
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func TestARunOnFilesEndsOnceItsWebhookHasEverything(t *testing.T) {
	r := &receiver{refusals: []int{http.StatusServiceUnavailable, http.StatusFound}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "hunter2#/" || request.Header.Get("X-Site") != "north" || request.URL.Path != "/hunter2" {
			t.Errorf("%s came with %v", request.URL, request.Header)
		}
		r.ServeHTTP(w, request)
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))

	cue("A", stream.EventStart)
	cue("A", stream.EventUpdate)
	cue("A", stream.EventEnd)
	must(t, newSite(t).parse(false, fmt.Sprintf(`webhook: {url: "%s/hunter2", secret: %s, ca: %q, headers: {X-Site: north}, types: [start, end]}`,
		strings.Replace(server.URL, "://", "://me:hunter2#/@", 1), secret, ca)).Run(t.Context()))
	if !slices.Equal(r.ids, []string{"A_0", "A_1"}) {
		t.Errorf("took %v", r.ids)
	}
}

func TestAStuckWebhookHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	var asked atomic.Bool
	stuck := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked.Store(true)
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}))
	quick, slow := new(receiver), new(receiver)
	quickURL, slowURL := serve(t, quick), serve(t, slow)
	sinks := func(slowURL, slowSecret string) string {
		return fmt.Sprintf(`quick: {type: webhook, url: %q, secret: %s}, slow: {type: webhook, url: "%s/hunter2?hunter2", secret: %s, timeout: 1h}`,
			quickURL, secret, slowURL, slowSecret)
	}
	s := newSite(t)
	s.start(sinks(stuck, secret))
	cue("A", stream.EventStart)
	cue("A", stream.EventEnd)
	quick.await(t, "A_0", "A_1")
	testnats.Await(t, "a request", asked.Load)

	// The events wait through a reload, a wrong secret and a restart.
	must(t, s.Reload(s.parse(true, sinks(slowURL, secret+"more"))))
	s.awaitLog("400 Bad Request")
	s.halt()
	s.start(sinks(slowURL, secret))
	slow.await(t, "A_0", "A_1")
}
