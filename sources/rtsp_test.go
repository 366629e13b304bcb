package sources

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

const awkwardPassword = "p@ss#/:%[,"

func encodeClip(t *testing.T, e testcam.Encoding) *testcam.Clip {
	t.Helper()
	e.KeyEvery = 5
	clip, err := testcam.Encode(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return clip
}

func serveCamera(t *testing.T, o testcam.Options, clip *testcam.Clip) (*testcam.Server, *testcam.Camera) {
	t.Helper()
	server, err := testcam.Listen(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	camera, err := server.Add("live", clip)
	if err != nil {
		t.Fatal(err)
	}
	return server, camera
}

// selfSigned returns a server's TLS settings, and its certificate's fingerprint.
func selfSigned() (*tls.Config, string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates}, fmt.Sprintf("%x", sha256.Sum256(server.Certificate().Raw))
}

// checkPlays waits for a second of the test pattern, in which every frame differs.
func checkPlays(t *testing.T, r *rig, camera string) {
	t.Helper()
	frames := r.awaitFrames(camera, 15)
	checkOffsetsGrow(t, frames)
	for i, f := range frames[1:] {
		if f.Width != 64 || f.Height != probeHeight || slices.Equal(f.Pix, frames[i].Pix) || slices.Max(f.Pix)-slices.Min(f.Pix) < 100 {
			t.Fatalf("%s: frame %d, of %d×%d, is not the next of the pattern", camera, i+1, f.Width, f.Height)
		}
	}
}

// checkKeepsSecret looks for a text in all that the process gives away.
func checkKeepsSecret(t *testing.T, r *rig, secret string) {
	t.Helper()
	shown := r.metrics()
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			args, _ := os.ReadFile("/proc/" + child + "/cmdline")
			shown += string(args)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	shown += fmt.Sprint(r.statuses, r.log.String())
	for _, form := range []string{secret, url.QueryEscape(secret)} {
		if at := strings.Index(shown, form); at >= 0 {
			t.Errorf("the password shows in %q", shown[max(at-80, 0):at+len(form)])
		}
	}
}

func TestRTSPCodecsTransportsAndLogins(t *testing.T) {
	t.Parallel()
	secure, fingerprint := selfSigned()
	h264, h265, mjpeg := encodeClip(t, testcam.Encoding{}), encodeClip(t, testcam.Encoding{Codec: video.H265}), encodeClip(t, testcam.Encoding{Codec: video.MJPEG})
	login := "user: admin, password: '" + awkwardPassword + "'"
	cases := map[string]struct {
		clip            *testcam.Clip
		options         testcam.Options
		inURL, settings string
	}{
		"h265":    {clip: h265},
		"jpeg":    {clip: mjpeg},
		"udp":     {h264, testcam.Options{UDP: true}, "", "transport: udp"},
		"tls":     {h264, testcam.Options{TLS: secure}, "", "fingerprint: '" + fingerprint + "'"},
		"digest":  {h264, testcam.Options{User: "admin", Password: awkwardPassword}, "", login},
		"pasted":  {h264, testcam.Options{User: "admin", Password: awkwardPassword}, "admin:" + awkwardPassword + "@", ""},
		"escaped": {h264, testcam.Options{User: "admin", Password: awkwardPassword}, url.UserPassword("admin", awkwardPassword).String() + "@", ""},
		// gortsplib's server cannot read a basic password with a colon in it.
		"basic": {h264, testcam.Options{User: "admin", Password: "p@ss#/%[,", Basic: true}, "", strings.Replace(login, "/:", "/", 1)},
	}
	text := []string{"sources:"}
	for name, c := range cases {
		_, camera := serveCamera(t, c.options, c.clip)
		text = append(text, fmt.Sprintf("  %s: {type: rtsp, timeout: 1m, url: %q, %s}", name, strings.Replace(camera.URL, "://", "://"+c.inURL, 1), c.settings))
	}
	r := startRig(t, strings.Join(text, "\n"))
	for name := range cases {
		checkPlays(t, r, name)
	}
	checkKeepsSecret(t, r, awkwardPassword[:4])
}

func TestRTSPRefusalsSayWhy(t *testing.T) {
	t.Parallel()
	clip := encodeClip(t, testcam.Encoding{})
	secure, fingerprint := selfSigned()
	locked, door := serveCamera(t, testcam.Options{User: "admin", Password: "right"}, clip)
	_, signed := serveCamera(t, testcam.Options{TLS: secure}, clip)
	_, open := serveCamera(t, testcam.Options{}, clip)
	r := startRig(t, fmt.Sprintf(`sources:
  wrong: {type: rtsp, url: %q, user: admin, password: %q}
  unknown: {type: rtsp, url: %[3]q}
  replaced: {type: rtsp, url: %[3]q, fingerprint: %q}
  mistyped: {type: rtsp, url: "%[5]sx?password=p%%40ss"}
  fine: {type: rtsp, url: %[5]q}`, door.URL, awkwardPassword, signed.URL, strings.Repeat("ab:", 31)+"ab", open.URL))
	r.awaitOffline("wrong", "password is wrong")
	r.awaitOffline("unknown", "set fingerprint to "+fingerprint)
	r.awaitOffline("replaced", "another fingerprint")
	r.awaitOffline("mistyped", "no stream at this path")
	checkPlays(t, r, "fine")
	if locked.Refused() != 1 {
		t.Errorf("the wrong password was tried %d times", locked.Refused())
	}
	checkKeepsSecret(t, r, awkwardPassword[:4])
}

func TestAnRTSPCameraRecoversFromEveryFault(t *testing.T) {
	t.Parallel()
	clip, wide := encodeClip(t, testcam.Encoding{}), encodeClip(t, testcam.Encoding{Width: 640})
	_, camera := serveCamera(t, testcam.Options{}, clip)
	play := func(clip *testcam.Clip) {
		if err := camera.Play(clip); err != nil {
			t.Fatal(err)
		}
	}
	camera.Kill()
	r := startRig(t, fmt.Sprintf("sources: {door: {type: rtsp, url: %q, timeout: 2s}}", camera.URL))
	r.awaitOffline("door", "503")
	play(clip)
	r.awaitFrames("door", 3)

	camera.JumpClock(-time.Hour)
	r.awaitFrame("door", "the jump", func(f stream.Frame) bool { return f.Break == stream.Gap })
	play(wide)
	r.awaitFrame("door", "the new size", func(f stream.Frame) bool { return f.Break == stream.Resized && f.Width == 128 })

	camera.Kill()
	r.await("the stages to end", func() bool { return slices.Contains(r.ends["door"], stream.ReasonOffline) })
	play(clip)
	r.awaitFrames("door", 3)

	camera.Stall()
	r.awaitOffline("door", "no picture from the camera")
	play(clip)
	checkOffsetsGrow(t, r.awaitFrames("door", 3))
}

func TestSlowAnalysisShedsAndThenResumes(t *testing.T) {
	t.Parallel()
	_, camera := serveCamera(t, testcam.Options{}, encodeClip(t, testcam.Encoding{}))
	r := startRig(t, "", camera.URL)
	name := graph.CameraName(camera.URL)
	r.awaitFrames(name, 1)
	r.analysis.Lock()
	time.AfterFunc(2*time.Second, r.analysis.Unlock)
	r.awaitFrame(name, "the frame after the shed ones", func(f stream.Frame) bool { return f.Break == stream.Shed })
	if r.dropped(graph.DropOverload) == 0 {
		t.Error("no frame is counted as dropped")
	}
}

func TestASilentPortIsOfflineAndDoesNotHoldUpTheStop(t *testing.T) {
	t.Parallel()
	// The kernel completes connections that nobody accepts.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	text := []string{"sources:"}
	kinds := map[string]string{"rtsp": "rtsp", "rtsps": "rtsp", "http": "mjpeg", "https": "mjpeg"}
	for scheme, kind := range kinds {
		text = append(text, fmt.Sprintf(`  brief-%[1]s: {type: %[2]s, url: "%[1]s://%[3]s/", timeout: 200ms}
  patient-%[1]s: {type: %[2]s, url: "%[1]s://%[3]s/", timeout: 1h}`, scheme, kind, listener.Addr()))
	}
	r := startRig(t, strings.Join(text, "\n"))
	for scheme := range kinds {
		r.awaitOffline("brief-"+scheme, "no picture from the camera for 200ms")
	}
	r.stop()
	if err := r.Wait(); err != nil {
		t.Error(err)
	}
}

func TestBadCameraSettingsAreFoundBeforeStarting(t *testing.T) {
	for settings, want := range map[string]string{
		"type: rtsp, url: 'http://admin:secret@cam'":       "must start with rtsp:// or rtsps://",
		"type: mjpeg, url: 'http://admin:secret@'":         "must look like http://HOST",
		"type: rtsp, url: 'rtsp://cam', password: secret":  "a password needs a user",
		"type: rtsp, url: 'rtsps://cam', fingerprint: abc": "64 hexadecimal digits",
		"type: nats, subject: 'a b'":                       "not a NATS subject",
	} {
		_, err := graph.Parse("p.yaml", "sources: {door: {"+settings+"}}\nstages: {probe: {}}", graph.Options{NoModel: true})
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "p.yaml:1:") || !strings.Contains(text, want) || strings.Contains(text, "secret") {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestMediaMTXFedByFFmpeg(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("mediamtx"); err != nil {
		t.Skip("mediamtx is not on the PATH")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	settings := filepath.Join(t.TempDir(), "mediamtx.yml")
	text := "rtspAddress: " + address + "\nrtspTransports: [tcp]\nrtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths: {live: {}}\n"
	if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	background := func(name string, args ...string) {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(settings), t.Output(), t.Output()
		// Only newer versions have this listener, and the others refuse its key in the file.
		cmd.Env = append(os.Environ(), "MTX_MOQ=no")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	background("mediamtx", settings)
	r := startRig(t, "sources: {relay: {type: rtsp, url: 'rtsp://"+address+"/live'}}")
	r.awaitOffline("relay", "404")
	// Sound comes first and the video has B-frames, unlike the test camera's.
	background("ffmpeg", strings.Fields("-nostdin -v error -re -f lavfi -i sine -re -f lavfi -i testsrc2=s=320x240:r=30 -map 0 -map 1 "+
		"-c:a pcm_mulaw -ar 8000 -c:v libx264 -preset veryfast -bf 2 -g 15 -f rtsp -rtsp_transport tcp rtsp://"+address+"/live")...)
	checkPlays(t, r, "relay")
}
