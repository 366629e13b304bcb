package sinks_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// cameraName must stay text in topics.
const cameraName = "Front/door #+"

// cues carries events, through the one source and stage of the running test, to its sinks.
var cues = make(chan *stream.Event, 8)

func cue(id string, kind stream.EventType) {
	e := &stream.Event{ID: id, Type: kind, Camera: cameraName, Label: "fight"}
	if kind == stream.EventEnd {
		e.Seq = 1
	}
	cues <- e
}

type cuedSettings struct {
	Live bool `yaml:"live"`
}

func init() {
	graph.Register(graph.Source[cuedSettings]{
		Type: "cued",
		Live: func(s cuedSettings) bool { return s.Live },
		New: func(s cuedSettings, feed *graph.Feed) (func(context.Context) error, error) {
			lane, err := feed.Open(feed.Name)
			return func(ctx context.Context) error {
				for began := time.Now(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
					f := stream.NewFrame(1, 1)
					f.Offset, f.Time = time.Since(began), time.Now()
					if err := lane.Push(f); err != nil || !s.Live {
						break
					}
				}
				return nil
			}, err
		},
	})
	graph.Register(graph.Stage[struct{}, stream.Frame, stream.Event]{
		Type: "cued",
		New: func(struct{}, *graph.Env) (graph.Processor[stream.Frame, stream.Event], error) {
			return graph.Func[stream.Frame, stream.Event](func(_ *stream.Frame, emit func(*stream.Event)) error {
				for len(cues) > 0 {
					emit(<-cues)
				}
				return nil
			}), nil
		},
	})
}

// site runs pipelines that share a data folder and a log.
type site struct {
	*graph.Running
	t    *testing.T
	dir  string
	log  *os.File
	stop context.CancelFunc
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir()}
	var err error
	s.log, err = os.Create(filepath.Join(s.dir, "log"))
	must(t, err)
	t.Cleanup(func() {
		s.halt()
		if log := s.logged(); t.Failed() || strings.Contains(log, "hunter2") {
			t.Errorf("the log:\n%s", log)
		}
		_ = s.log.Close()
	})
	return s
}

func (s *site) parse(live bool, sinks string) *graph.Pipeline {
	s.t.Helper()
	text := fmt.Sprintf("sources: {%q: {type: cued, live: %t}}\nstages: {cued: }\nsinks: {%s}\n", cameraName, live, sinks)
	if live {
		text += fmt.Sprintf("listen: off\nnats: {listen: \"127.0.0.1:0\"}\ndata_dir: %q\n", s.dir)
	}
	p, err := streamrec.Parse(text, graph.Options{Log: slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	must(s.t, err)
	return p
}

func (s *site) start(sinks string) {
	s.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	r, err := s.parse(true, sinks).Start(ctx)
	s.Running, s.stop = r, stop
	must(s.t, err)
}

func (s *site) halt() {
	if s.Running != nil {
		s.stop()
		_ = s.Wait() // a loaded machine may miss the deadlines of a stop, which the graph's own tests cover
	}
}

func (s *site) logged() string {
	text, _ := os.ReadFile(s.log.Name())
	return string(text)
}

func (s *site) awaitLog(text string) {
	s.t.Helper()
	testnats.Await(s.t, text, func() bool { return strings.Contains(s.logged(), text) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBadSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	const signed = "webhook: {secret: " + secret + ", "
	for sinks, want := range map[string]string{
		`webhook: {url: "https://a.invalid", secret: hunter2}`:         "secret must be whsec_",
		`webhook: {url: "https://a.invalid"}`:                          "secret is required",
		signed + `url: "a.invalid/hunter2"}`:                           "must start with http:// or https://",
		signed + `url: "http://a.invalid", headers: {A: "hunter2\n"}}`: "its value one line",
		signed + `url: "https://a.invalid", ca: rig_test.go}`:          "holds no PEM certificate",
		`mqtt: {url: "mqtt://me:hunter2@a.invalid", ca: rig_test.go}`:  "needs a url that starts with mqtts://",
		`mqtt: {url: "mqtt://me:hunter2@a.invalid/topic"}`:             "must end with the host or port",
		`mqtt: {url: "mqtt://a.invalid", password: hunter2}`:           "a password needs a user",
		`mqtt: {url: "mqtt://a.invalid", prefix: "site/#"}`:            "prefix must be words",
	} {
		_, err := streamrec.Parse("sinks: {"+sinks+"}", graph.Options{})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s gave %v", sinks, err)
		}
	}
}
