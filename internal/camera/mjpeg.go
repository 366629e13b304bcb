package camera

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/icholy/digest"

	"github.com/streamrec/streamrec/internal/video"
)

// mjpegConn is a response whose body is one JPEG image after another.
type mjpegConn struct{ body io.ReadCloser }

// DialMJPEG asks for an HTTP stream of JPEG images. It follows no redirect and
// uses no proxy, so the password goes to the named host alone.
func DialMJPEG(ctx context.Context, a Address) (Conn, error) {
	response, err := get(ctx, a)
	if err != nil {
		return nil, explainTLS(err)
	}
	switch kind := strings.ToLower(response.Header.Get("Content-Type")); {
	case response.StatusCode != http.StatusOK:
		err = explainStatus(response.StatusCode, http.StatusText(response.StatusCode))
	case !strings.HasPrefix(kind, "multipart/") && !strings.Contains(kind, "mjpeg") && !strings.Contains(kind, "motion-jpeg"):
		err = fmt.Errorf("the URL gives %.60q, not an MJPEG stream", kind)
	default:
		return mjpegConn{response.Body}, nil
	}
	return nil, errors.Join(err, response.Body.Close())
}

// get logs in only when challenged, since basic authentication would reveal
// the password to the network where the camera offers digest.
func get(ctx context.Context, a Address) (*http.Response, error) {
	u := new(*a.url)
	u.User = nil
	request := (&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"User-Agent": {"streamrec"}}}).WithContext(ctx)
	transport := &http.Transport{TLSClientConfig: a.tlsConfig(), TLSHandshakeTimeout: a.Timeout, DisableKeepAlives: true, DisableCompression: true}
	response, err := transport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized || a.url.User == nil {
		return response, err
	}
	response.Body.Close()
	request = request.Clone(ctx)
	if err := authorize(request, response.Header, a.url.User); err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func authorize(request *http.Request, challenges http.Header, login *url.Userinfo) error {
	password, _ := login.Password()
	challenge, err := digest.FindChallenge(challenges)
	if errors.Is(err, digest.ErrNoChallenge) {
		request.SetBasicAuth(login.Username(), password)
		return nil
	} else if err != nil {
		return err
	}
	answer, err := digest.Digest(challenge, digest.Options{
		Method: request.Method, URI: request.URL.RequestURI(), Count: 1, Username: login.Username(), Password: password,
	})
	if err == nil {
		request.Header.Set("Authorization", answer.String())
	}
	return err
}

func (mjpegConn) Codec() video.Codec { return video.MJPEG }

// Play stamps each image with its arrival, as the stream has no clock.
func (c mjpegConn) Play(deliver func(video.Packet)) error {
	images, began := NewJPEGScanner(c.body), time.Now()
	for {
		image, err := images.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errHungUp
		} else if err != nil {
			return err
		}
		deliver(video.Packet{Data: image, Clock: time.Since(began), Key: true})
	}
}

func (c mjpegConn) Close() { c.body.Close() }
