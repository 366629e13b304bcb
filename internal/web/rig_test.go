package web_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/teach"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/internal/web"
	"github.com/streamrec/streamrec/stream"
)

// patience is far more than anything takes on a busy machine.
const patience = 4 * time.Minute

func TestMain(m *testing.M) {
	// The trainer starts this program as it would streamrec.
	if len(os.Args) > 1 && os.Args[1] == teach.Command {
		if err := teach.Work(context.Background(), os.Args[len(os.Args)-1], os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	graph.Register(graph.Stage[triggerSettings, stream.Frame, stream.Scores]{Type: "trigger", New: newTrigger})
	goleak.VerifyTestMain(m)
}

// triggerSettings say between which of a camera's frames there is a fight, so that a test holds for any model.
type triggerSettings struct {
	From int `yaml:"from_frame"`
	To   int `yaml:"to_frame"`
}

func newTrigger(s triggerSettings, _ *graph.Env) (graph.Processor[stream.Frame, stream.Scores], error) {
	n := -1
	return graph.Func[stream.Frame, stream.Scores](func(f *stream.Frame, emit func(*stream.Scores)) error {
		out := &stream.Scores{Stamp: f.Stamp, Start: f.Offset, Labels: []string{"fight", stream.Background}}
		if n++; n >= s.From && n <= s.To {
			box := stream.Box{0.6, 0.2, 0.2, 0.6}
			out.Groups = []stream.GroupScores{{ID: 1, Scores: []float32{0.9, 0.1}, Boxes: []stream.Box{box, box}}}
		}
		emit(out)
		return nil
	}), nil
}

// triggered has a fight from 7 s to 9 s of the frames that ramp gives.
const triggered = "stages: {prepare: , trigger: {from_frame: 70, to_frame: 90}, events: }\n"

// site is a running pipeline with its page.
type site struct {
	*graph.Running
	t    testing.TB
	stop func()
	// user and password go with every request, if set.
	user, password string
}

func start(t testing.TB, pipeline string, options graph.Options) *site {
	t.Helper()
	options.Attach, options.Listen = web.Attach, "127.0.0.1:0"
	options.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	if !strings.Contains(pipeline, "footage:") {
		pipeline += "\nfootage: {min_free: 0}"
	}
	p, err := streamrec.Parse("nats: {listen: 127.0.0.1:0}\nlimits: {silence: 1h, idle: 1h}\n"+pipeline, options)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	s := &site{t: t}
	// On a busy machine, a run that was stopped may still be closing the data folder.
	await(t, "the data folder", func() bool {
		s.Running, err = p.Start(ctx)
		return err == nil || !strings.Contains(err.Error(), "another streamrec is using it")
	})
	s.stop = sync.OnceFunc(func() {
		cancel()
		if err := s.Wait(); err != nil {
			t.Log(err) // The deadlines of a stop are the graph's to test, and a busy machine misses them.
		}
	})
	must(t, err)
	t.Cleanup(s.stop)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for", what)
		}
	}
}

// try takes a request such as "GET /api/state".
func (s *site) try(request, body string) (status int, answer []byte) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.PageURL()+path, strings.NewReader(body))
	must(s.t, err)
	if r.Close = true; s.user != "" {
		r.SetBasicAuth(s.user, s.password)
	}
	response, err := http.DefaultClient.Do(r)
	must(s.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, answer
}

func (s *site) do(request, body string) []byte {
	s.t.Helper()
	status, answer := s.try(request, body)
	if status != http.StatusOK {
		s.t.Fatalf("%s: %d %s", request, status, answer)
	}
	return answer
}

func get[T any](s *site, path string) (value T) {
	s.t.Helper()
	must(s.t, json.Unmarshal(s.do("GET "+path, ""), &value))
	return value
}

type state struct {
	Model, Trouble string
	Labels         []string
	Cameras        []stream.Status
}

type row struct {
	ID, Marked string
	Event      *stream.Event
	Snapshot   bool
	Clip       *archive.Footage
}

type list struct {
	Total    int
	More     bool
	Rows     []row
	Timeline struct{ Counts []int }
}

// recorded waits until the oldest event that a query selects has its footage.
func (s *site) recorded(query string) (r row) {
	s.t.Helper()
	await(s.t, "a clip", func() bool {
		if rows := get[list](s, "/api/events?"+query).Rows; len(rows) > 0 {
			r = rows[len(rows)-1]
		}
		return r.Clip != nil && r.Snapshot && r.Event.End != nil
	})
	return r
}

// play sends frames of 320×240 as fast as they are analysed. Their times count from a base.
func (s *site) play(camera string, base time.Time, frames iter.Seq2[time.Duration, []byte]) *framemsg.Publisher {
	s.t.Helper()
	publisher := &framemsg.Publisher{Conn: s.Conn(), Camera: camera, Raw: true, Confirm: true}
	for at, pix := range frames {
		must(s.t, publisher.Publish(s.t.Context(), &stream.Frame{Stamp: stream.Stamp{Time: base.Add(at)}, Width: 320, Height: 240, Pix: pix}))
	}
	return publisher
}

// ramp yields ten flat frames a second, whose level is their number.
func ramp(from, to int) iter.Seq2[time.Duration, []byte] {
	return func(yield func(time.Duration, []byte) bool) {
		for n := from; n < to; n++ {
			if !yield(time.Duration(n)*time.Second/10, bytes.Repeat([]byte{byte(n)}, 320*240)) {
				return
			}
		}
	}
}

// decode returns the frames of a clip or a picture.
func decode(t testing.TB, file []byte) (frames []*stream.Frame) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "footage")
	must(t, os.WriteFile(path, file, 0o600))
	r, err := video.Open(t.Context(), path, video.Options{})
	must(t, err)
	defer r.Close()
	for f := new(stream.Frame); ; f = new(stream.Frame) {
		err := r.Read(f)
		if errors.Is(err, io.EOF) {
			return frames
		}
		must(t, err)
		frames = append(frames, f)
	}
}
