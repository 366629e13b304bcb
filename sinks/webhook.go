package sinks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// maxRetryAfter bounds, in seconds, how long a receiver can hold alerts back.
const maxRetryAfter = 600

type webhookSettings struct {
	Endpoint endpoint                 `yaml:",inline"`
	Secret   config.Secret            `yaml:"secret" doc:"The key that signs each request: whsec_ and then at least 24 bytes in base64." is:"required"`
	Headers  map[string]config.Secret `yaml:"headers" doc:"Further headers, such as Authorization."`
	Types    []stream.EventType       `yaml:"types" doc:"The messages to send. Empty means all." enum:"start,update,end"`
}

func init() {
	graph.Register(graph.RemoteSink[webhookSettings]{
		Type:     "webhook",
		Doc:      "Posts each event as JSON, signed as Standard Webhooks specifies, and tries again until it is taken.",
		Defaults: webhookSettings{Endpoint: defaultEndpoint},
		Check: func(s webhookSettings) error {
			_, err := newWebhook(s, nil)
			return err
		},
		New: newWebhook,
	})
}

type webhook struct {
	webhookSettings
	url    *url.URL
	signer *standardwebhooks.Webhook
	client *http.Client
}

func newWebhook(s webhookSettings, _ *graph.RemoteEnv) (graph.Sender, error) {
	u, secure, err := s.Endpoint.resolve("http", "https")
	mistakes := []error{err}
	const shortestKey = 32 // 24 bytes in base64
	signer, err := standardwebhooks.NewWebhook(s.Secret.Reveal())
	if key, ok := strings.CutPrefix(s.Secret.Reveal(), "whsec_"); err != nil || !ok || len(key) < shortestKey {
		mistakes = append(mistakes, config.Invalid("secret",
			`secret must be whsec_ and then at least 24 bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`))
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value.Reveal()) {
			mistakes = append(mistakes, config.Invalid("headers."+name, "a header's name must be one word, and its value one line"))
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = secure
	return &webhook{s, u, signer, &http.Client{
		Transport: transport, Timeout: s.Endpoint.Timeout,
		// A redirect would turn the POST into a GET, or take the event to a host that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, errors.Join(mistakes...)
}

func (w *webhook) Send(ctx context.Context, e *stream.Event) error {
	if len(w.Types) > 0 && !slices.Contains(w.Types, e.Type) {
		return nil
	}
	request, err := w.request(ctx, e)
	var response *http.Response
	if err == nil {
		response, err = w.client.Do(request)
	}
	// Many receivers have their secret in the path, so errors name only the host.
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		err = quoted.Err
	}
	if err == nil {
		defer response.Body.Close()
		_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
		err = judge(response)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.url.Host, err)
	}
	return nil
}

func (w *webhook) request(ctx context.Context, e *stream.Event) (*http.Request, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "streamrec")
	for name, value := range w.Headers {
		request.Header.Set(name, value.Reveal())
	}
	// Dots separate the parts of what is signed.
	id, now := strings.ReplaceAll(e.MessageID(), ".", "_"), time.Now()
	signature, err := w.signer.Sign(id, now, body)
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, err
}

// judge gives no message up: even a 400 may mean a wrong secret, which a reload can put right.
func judge(response *http.Response) error {
	code := response.StatusCode
	answer := fmt.Errorf("the answer is %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case !slices.Contains([]int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, code):
		return fmt.Errorf("%w: %w", graph.ErrDeclined, answer)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && seconds > 0 {
		return fmt.Errorf("%w: %w", answer, backoff.RetryAfter(min(seconds, maxRetryAfter)))
	}
	return answer
}

func (w *webhook) Close() { w.client.CloseIdleConnections() }
