package manual

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/stream"
)

// actOut returns a scene that shows what a manifest says of lobby.mp4.
func actOut(t *testing.T, manifest string) synthetic.Scene {
	s := &shell{t: t, dir: t.TempDir()}
	s.write("clips.csv", manifest)
	s.write("lobby.mp4", "not yet recorded")
	set, err := dataset.Read(filepath.Join(s.dir, "clips.csv"))
	must(t, err)
	scene := synthetic.Scene{Seed: 1}
	for _, c := range set.Clips {
		act := synthetic.Act{Action: synthetic.Walk, Onset: (c.Start + c.End) / 2}
		if c.Label != stream.Background {
			act = synthetic.Act{Action: synthetic.Action(c.Label), Onset: c.Start + 500*time.Millisecond, Duration: c.End - c.Start}
		}
		scene.Acts, scene.Duration = append(scene.Acts, act), max(scene.Duration, c.End)
	}
	return scene
}

var recording = regexp.MustCompile(`^(ffmpeg [\w :/.-]+ -t )\d+( [\w .-]+)$`)

// testJourney follows the first camera's page in an empty folder: from an RTSP
// camera, through a recording of it and training, to a new label on NATS.
func testJourney(t *testing.T, p page) {
	manifest, film := p.example("csv", ""), filepath.Join(t.TempDir(), "film.mp4")
	scene := actOut(t, manifest)
	must(t, scene.WriteVideo(t.Context(), film))
	camera, _ := addCamera(t, testcam.Encoding{Path: film})
	s := newShell(t, camera.URL)
	s.write("clips.csv", manifest)

	must(t, s.follow(p.commands(), func(command string) error {
		if strings.HasPrefix(command, "streamrec train") {
			addition, err := s.localise(p.example("yaml", "model:"))
			must(t, err)
			s.write("pipeline.yaml", s.read("pipeline.yaml")+addition)
		}
		m := recording.FindStringSubmatch(command)
		if m == nil {
			return s.try(command)
		}
		// For the manifest's times to hold, the film starts when the recorder connects, and the recording ends with it.
		cued, clip := addCamera(t, testcam.Encoding{Path: film, KeyEvery: 2})
		cued.Stall()
		line, err := (&shell{camera: cued.URL}).localise(fmt.Sprint(m[1], scene.Duration.Seconds(), m[2]))
		must(t, err)
		recorder := s.start(line)
		select {
		case <-cued.Watched():
			must(t, cued.Play(clip))
		case <-recorder.exited:
		}
		return recorder.finish(``)
	}))
	if out := s.last.output(); !regexp.MustCompile(`  lobby  \w+ +fall  [01]\.\d\d`).MatchString(out) {
		t.Errorf("the last command printed:\n%s", out)
	}

	trained, err := model.Load(filepath.Join(s.dir, "site.model"))
	must(t, err)
	conn, err := nats.Connect(s.natsURL, nats.Timeout(patience))
	must(t, err)
	defer conn.Close()
	falls, err := conn.SubscribeSync("streamrec.detections.lobby.fall")
	must(t, err)
	for path, want := range map[string]string{"/": "<title>streamrec", "/api/state": `"labels":["fall","normal"]`} {
		response, err := http.Get(s.pageURL + path)
		must(t, err)
		body, _ := io.ReadAll(response.Body) // a part of it would fail below
		if response.Body.Close(); !strings.Contains(string(body), want) {
			t.Errorf("the page's %s is:\n%s", path, body)
		}
	}
	message, err := falls.NextMsg(patience)
	must(t, err)
	var e stream.Event
	if err := json.Unmarshal(message.Data, &e); err != nil || e.Model != trained.ID || e.Test {
		t.Errorf("a subscriber got %s, and no event of model %s", message.Data, trained.ID)
	}
	must(t, s.stop())
}
