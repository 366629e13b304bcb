package sources

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/icholy/digest"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// mjpegCamera streams a clip on /open, /basic and /digest, and hangs up after five images on /brief.
func mjpegCamera(clip *testcam.Clip) http.HandlerFunc {
	challenge := &digest.Challenge{Realm: "camera", Nonce: "1", QOP: []string{"auth"}}
	knowsDigest := func(r *http.Request) bool {
		got, err := digest.ParseCredentials(r.Header.Get("Authorization"))
		if err != nil {
			return false
		}
		want, err := digest.Digest(challenge, digest.Options{
			Method: r.Method, URI: r.RequestURI, Count: got.Nc, Cnonce: got.Cnonce, Username: "admin", Password: awkwardPassword,
		})
		return err == nil && got.Response == want.Response
	}
	return func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/page":
			fmt.Fprint(w, "<html>Log in</html>")
		case r.URL.Path == "/basic" && password != awkwardPassword:
			w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/digest" && !knowsDigest(r):
			w.Header().Set("WWW-Authenticate", challenge.String())
			w.WriteHeader(http.StatusUnauthorized)
		default:
			// As on many cameras, the boundary is not quite the one declared.
			w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=--frame")
			for i := 0; r.Context().Err() == nil && (i < 5 || r.URL.Path != "/brief"); i++ {
				fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\n\r\n%s", clip.Packets[i%len(clip.Packets)].Data)
				w.(http.Flusher).Flush()
				time.Sleep(time.Second / 15)
			}
		}
	}
}

func TestMJPEGOverHTTP(t *testing.T) {
	t.Parallel()
	handler := mjpegCamera(encodeClip(t, testcam.Encoding{Codec: video.MJPEG}))
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	_, fingerprint := selfSigned()
	r := startRig(t, fmt.Sprintf(`sources:
  basic: {type: mjpeg, url: "%[1]s/basic", user: admin, password: %[2]q}
  digest: {type: mjpeg, url: "%[1]s/digest?channel=1", user: admin, password: %[2]q}
  wrong: {type: mjpeg, url: "%[1]s/digest", user: admin, password: "%[2]s!"}
  page: {type: mjpeg, url: "%[1]s/page"}
  brief: {type: mjpeg, url: "%[1]s/brief"}
  tls: {type: mjpeg, url: "%[3]s/open", fingerprint: %[4]q}`, plain.URL, awkwardPassword, secure.URL, fingerprint))
	for _, camera := range []string{"basic", "digest", "tls"} {
		checkPlays(t, r, camera)
	}
	r.awaitOffline("wrong", "password is wrong")
	r.awaitOffline("page", "not an MJPEG stream")
	r.awaitOffline("brief", "closed the connection")
	r.awaitFrame("brief", "the next connection", func(f stream.Frame) bool { return f.Break == stream.Gap })
	checkOffsetsGrow(t, r.recorded("brief"))
	checkKeepsSecret(t, r, awkwardPassword[:4])
}
