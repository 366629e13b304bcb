package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/monitor"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

const (
	leftMask = "[[[0,0],[0.25,0],[0.25,1],[0,1]]]"
	topMask  = "[[[0,0],[1,0],[1,0.25],[0,0.25]]]"
)

// expectMasked checks the insides of leftMask and topMask, and that the rest shows something else.
func expectMasked(t *testing.T, what string, f *stream.Frame) {
	t.Helper()
	var shows bool
	for i, level := range f.Pix {
		x, y, grey := float64(i%f.Width)/float64(f.Width), float64(i/f.Width)/float64(f.Height), level > 120 && level < 134
		if shows = shows || !grey; (x < 0.2 || y < 0.2) && !grey {
			t.Fatalf("%s shows %d at %.2f, %.2f", what, level, x, y)
		}
	}
	if !shows {
		t.Errorf("%s is all mask", what)
	}
}

// picture waits for a camera's live picture, calling send until there is one.
func (s *site) picture(camera string, send func()) *stream.Frame {
	s.t.Helper()
	var view monitor.View
	await(s.t, "a picture", func() bool {
		send()
		status, answer := s.try("GET /api/view?detail&camera="+url.QueryEscape(camera), "")
		return status == http.StatusOK && json.Unmarshal(answer, &view) == nil && view.Picture != nil
	})
	return decode(s.t, view.Picture)[0]
}

// ticker returns what sends a camera's next frame.
func (s *site) ticker(camera string) func() {
	n, base := 0, time.Now()
	return func() { n++; s.play(camera, base, ramp(n, n+1)) }
}

func TestFootageIsMaskedSurvivesARestartAndCanBeErased(t *testing.T) {
	t.Parallel()
	const camera, pipeline = "../入口 a.b", triggered + "record: true\ncameras: {private: {record: false}, '*': {prepare: {masks: " + leftMask + "}}}"
	query, options := "camera="+url.QueryEscape(camera), graph.Options{DataDir: t.TempDir()}
	s := start(t, pipeline, options)
	s.do("PUT /api/drawing?"+query, `{"masks":`+topMask+`,"zones":{"<b>":[[0.5,0],[1,0],[1,1],[0.5,1]]}}`)
	must(t, s.play("private", time.Now(), ramp(0, 95)).End(t.Context()))
	s.play(camera, time.Now(), ramp(0, 160))
	s.recorded(query)
	s.stop()

	s = start(t, pipeline, options)
	r := s.recorded(query)
	if !slices.Equal(r.Event.Zones, []string{"<b>"}) || math.Abs(r.Clip.From-3.5) > 0.01 || math.Abs(r.Clip.To-7) > 0.01 {
		t.Errorf("got %+v with %+v", r.Event, r.Clip)
	}
	clip := decode(t, s.do("GET /api/footage/"+r.ID+".mp4", ""))
	level := func(f *stream.Frame) float64 { return float64(f.Pix[len(f.Pix)-1]) }
	if first, last := level(clip[0]), level(clip[len(clip)-1]); len(clip) != 121 || math.Abs(first-20) > 1 || math.Abs(last-140) > 1 {
		t.Errorf("the clip has %d frames, from number %v to %v; want 5 s on each side of 70 to 90", len(clip), first, last)
	}
	expectMasked(t, "the clip", clip[0])
	expectMasked(t, "the snapshot", decode(t, s.do("GET /api/footage/"+r.ID+".jpg", ""))[0])
	expectMasked(t, "the live picture", s.picture(camera, s.ticker(camera)))
	if private := get[list](s, "/api/events?camera=private").Rows; len(private) != 1 || private[0].Snapshot || private[0].Clip != nil {
		t.Errorf("a camera that does not record has %+v", private)
	}

	s.do("DELETE /api/footage?from=2000-01-01T00:00:00Z&to=2200-01-01T00:00:00Z&"+query, "")
	status, _ := s.try("GET /api/footage/"+r.ID+".mp4", "")
	if rows := get[list](s, "/api/events?"+query).Rows; status != http.StatusNotFound || len(rows) != 1 || rows[0].Snapshot || rows[0].Clip != nil {
		t.Errorf("after erasing: %d, %+v", status, rows)
	}
}

func TestAnRTSPCamerasPacketsAreCopiedUnlessItHasMasks(t *testing.T) {
	t.Parallel()
	sent, err := testcam.Encode(t.Context(), testcam.Encoding{})
	must(t, err)
	server, err := testcam.Listen(testcam.Options{})
	must(t, err)
	t.Cleanup(server.Close)
	camera, err := server.Add("yard", sent)
	must(t, err)
	s := start(t, fmt.Sprintf(`
record: true
sources: {open: %[1]s, masked: %[1]s}
stages: {prepare: , trigger: {from_frame: 3, to_frame: 6}, events: {linger: 0s}}
cameras: {masked: {prepare: {masks: %[2]s}}}`, camera.URL, leftMask[:len(leftMask)-1]+","+topMask[1:]), graph.Options{})

	for _, name := range []string{"open", "masked"} {
		clip := s.do("GET /api/footage/"+s.recorded("camera="+name).ID+".mp4", "")
		copied := slices.ContainsFunc([]int{0, 15}, func(key int) bool {
			data := sent.Packets[key].Data
			return bytes.Contains(clip, data[len(data)-100:])
		})
		if copied != (name == "open") {
			t.Errorf("%s: copied is %v", name, copied)
		}
		for _, f := range decode(t, clip) {
			if name == "masked" {
				expectMasked(t, "the clip", f)
			}
		}
	}
}

func TestAFullDiskStopsRecordingButNotDetection(t *testing.T) {
	t.Parallel()
	s := start(t, triggered+"record: true\nfootage: {min_free: 1EB}", graph.Options{})
	must(t, s.play("lobby", time.Now(), ramp(0, 95)).End(t.Context()))
	await(t, "the message", func() bool { return strings.HasPrefix(get[state](s, "/api/state").Trouble, "recording has stopped") })
	await(t, "the event", func() bool { return get[list](s, "/api/events").Total == 1 })
	if r := get[list](s, "/api/events").Rows[0]; r.Snapshot || r.Clip != nil {
		t.Errorf("got %+v", r)
	}
}

func TestAnyWorkersPageServesAllCameras(t *testing.T) {
	t.Parallel()
	options := graph.Options{NATS: testnats.Start(t).URL}
	here := start(t, triggered+"sources: {own: {type: synthetic, actions: [walk]}}", options)
	there := start(t, triggered+"cameras: {far: {prepare: {masks: "+leftMask+"}}}", options)
	send := there.ticker("far")
	here.do("PUT /api/drawing?camera=far", `{"masks":`+topMask+`}`)
	await(t, "the mask to reach the other worker", func() bool {
		here.picture("far", send)
		return len(get[monitor.View](here, "/api/view?camera=far").Drawing.Masks) == 2
	})
	await(t, "both cameras", func() bool { return len(get[state](here, "/api/state").Cameras) == 2 })
	await(t, "the last seconds", func() bool {
		send()
		status, _ := here.try("POST /api/examples/recent?camera=far", `{"label":"wave","seconds":1}`)
		return status == http.StatusOK
	})
	saved := get[list](there, "/api/examples").Rows
	if len(saved) != 1 || saved[0].Marked != "wave" {
		t.Fatalf("got %+v", saved)
	}
	expectMasked(t, "the saved clip", decode(t, there.do("GET /api/footage/"+saved[0].ID+".mp4", ""))[0])
}

func TestADrawingFollowsItsCameraToAnotherWorker(t *testing.T) {
	t.Parallel()
	worker := func(name string, url config.URL) *site {
		const pipeline = "cluster: true\nworker: {lease: 10m}\nsources: {lobby: {type: synthetic, actions: [walk]}}\n"
		return start(t, pipeline+triggered, graph.Options{NATS: url, Worker: name})
	}
	awaitCamera := func(s *site, worker string) {
		await(t, "the camera on "+worker, func() bool {
			cameras := get[state](s, "/api/state").Cameras
			return len(cameras) == 1 && cameras[0].Worker == worker
		})
	}
	url := testnats.Start(t).URL
	east := worker("east", url)
	awaitCamera(east, "east")
	west := worker("west", url)
	east.do("PUT /api/drawing?camera=lobby", `{"masks":`+leftMask[:len(leftMask)-1]+","+topMask[1:]+`}`)
	east.stop()
	awaitCamera(west, "west")
	await(t, "the masks", func() bool {
		var view monitor.View
		_, answer := west.try("GET /api/view?camera=lobby", "")
		return json.Unmarshal(answer, &view) == nil && len(view.Drawing.Masks) == 2
	})
	expectMasked(t, "the live picture", west.picture("lobby", func() {}))
}

func TestWithoutJetStreamThePageIsLiveOnly(t *testing.T) {
	t.Parallel()
	s := start(t, triggered, graph.Options{NATS: testnats.Start(t, func(o *server.Options) { o.JetStream = false }).URL})
	s.picture("lobby", s.ticker("lobby"))
	if status, answer := s.try("GET /api/events", ""); status != http.StatusServiceUnavailable || !bytes.Contains(answer, []byte("no JetStream")) {
		t.Errorf("got %d %s", status, answer)
	}
}
