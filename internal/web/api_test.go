package web_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/teach"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestAnOpenAddressNeedsAUser(t *testing.T) {
	for _, address := range []string{":8420", "0.0.0.0:8420", "[::]:8420", "cameras.example:8420"} {
		if _, err := streamrec.Parse("", graph.Options{Listen: address}); err == nil || !strings.Contains(err.Error(), "access.users") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	_, err := streamrec.Parse("listen: :8420\nnats: {listen: ':4222'}\naccess: {users: {anna: {password: twelve letters, right: view}}}", graph.Options{})
	must(t, err)
}

func TestEachDocumentedRouteNeedsItsRight(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/page.md")
	must(t, err)
	routes := regexp.MustCompile("(?m)^\\| `([A-Z]+ /[^`?]*)[^`]*` \\| (\\w+) \\|").FindAllStringSubmatch(string(manual), -1)
	source, err := os.ReadFile("web.go")
	if must(t, err); len(routes) != bytes.Count(source, []byte(" /api/")) {
		t.Errorf("the manual lists %d routes, but there are %d", len(routes), bytes.Count(source, []byte(" /api/")))
	}
	routes = append(routes, []string{"", "GET /", "alerts"}, []string{"", "GET /metrics", "alerts"}, []string{"", "GET /healthz", "nobody"})

	s := start(t, triggered+`access: {users: {alerts: {password: &p "p@ss#/:%[, long", right: alerts}, view: {password: *p, right: view}, administer: {password: *p, right: administer}}}`, graph.Options{})
	users := []string{"nobody", "alerts", "view", "administer"}
	for i, user := range users {
		s.user, s.password = user, "p@ss#/:%[, long"
		for _, route := range routes {
			status, answer := s.try(route[1], "")
			refused := status == http.StatusUnauthorized || status == http.StatusForbidden
			if refused != (i < slices.Index(users, route[2])) || status == http.StatusMethodNotAllowed || bytes.HasPrefix(answer, []byte("404")) {
				t.Errorf("%s as %s: %d %.80s", route[1], user, status, answer)
			}
		}
	}
}

func TestBadRequestsAreExplained(t *testing.T) {
	t.Parallel()
	s := start(t, triggered, graph.Options{})
	for _, c := range [][3]string{
		{"GET /api/events?from=yesterday", "", "400 from must be a time"},
		{"GET /api/events?from=2027-01-02T00:00:00Z&to=2027-01-01T00:00:00Z", "", "400 to is before from"},
		{"GET /api/events?limit=501", "", "400 limit must be a number from 0 to 500"},
		{"GET /api/view", "", "400 camera must be a name"},
		{"GET /api/view?camera=nowhere", "", "404 no worker is analysing"},
		{"GET /api/footage/nothing.mp4", "", "404 there is no such footage"},
		{"DELETE /api/footage?camera=lobby", "", "400 erasing takes a camera, from and to"},
		{"PUT /api/drawing?camera=a", `{"masks":[[[0,0],[320,0],[0,240]]]}`, "400 point [320, 0] is outside the frame"},
		{"PUT /api/drawing?camera=a", `{"zones":{" ":[[0,0],[1,0],[0,1]]}}`, "400 a zone's name must be"},
		{"PUT /api/drawing?camera=a", `{"mask":[]}`, `400 the request's JSON: json: unknown field "mask"`},
		{"PUT /api/drawing?camera=a", `{"masks":[[` + strings.Repeat("[0,0],", 300) + `[1,1]]]}`, "400 a camera's drawing has at most 256 points"},
		{"PUT /api/drawing?camera=a", strings.Repeat(" ", 70_000), "413 the request is over the limit of 64 kB"},
		{"PUT /api/examples/nothing", `{"label":"fight"}`, "404 there is no such event"},
		{"POST /api/examples/recent?camera=a", `{"label":"fight","seconds":60}`, "400 seconds must be from 1 to 10"},
		{"POST /api/examples/file?label=a%0Ab", "", "400 a label must be"},
		{"POST /api/examples/file?label=fight", "", "400 the file: "},
		{"POST /api/examples/file?label=fight", "<html>log in</html>", "400 the file: "},
		{"GET /api/examples.zip", "", "409 no labelled clip"},
		{"POST /api/model/approve", `{"model":"0"}`, "409 that model is not the one"},
		{"POST /api/model/roll-back", "", "409 the pipeline's own model is in use"},
	} {
		if status, answer := s.try(c[0], c[1]); !strings.HasPrefix(fmt.Sprintf("%d %s", status, answer), c[2]) {
			t.Errorf("%s: got %d %s, want %s", c[0], status, answer, c[2])
		}
	}
	if left := get[list](s, "/api/examples"); left.Total > 0 {
		t.Errorf("refused files left %+v", left.Rows)
	}
}

func fallVideo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fall.mkv")
	must(t, synthetic.Clip("fall", 1).WriteVideo(t.Context(), path))
	file, err := os.ReadFile(path)
	must(t, err)
	return string(file)
}

func TestANewLabelIsHeldOutApprovedAndKept(t *testing.T) {
	t.Parallel()
	options := graph.Options{DataDir: t.TempDir()}
	s, file := start(t, "", options), fallVideo(t)
	s.do("POST /api/examples/file?label=slump", file)
	s.do("POST /api/examples/file?label=Slump", file)
	s.do("POST /api/training", "")
	var job teach.Job
	await(t, "the job", func() bool {
		job = get[struct{ Job teach.Job }](s, "/api/training").Job
		return job.State != "running"
	})
	if !slices.Equal(job.HeldOut, []teach.Tally{{Label: "slump", Clips: 1, New: 1}}) || !slices.Equal(job.Taught, []teach.Tally{{Label: "slump", Clips: 2, New: 2}}) {
		t.Fatalf("got %+v", job)
	}

	// A camera that is running changes over.
	send := s.ticker("lobby")
	send()
	s.do("POST /api/model/approve", `{"model":"`+job.ID+`"}`)
	await(t, "the new label's scores", func() bool {
		send()
		return slices.Contains(get[struct{ Labels []string }](s, "/api/view?detail&camera=lobby").Labels, "slump")
	})
	s.stop()
	s = start(t, "", options)
	m, err := model.Read(bytes.NewReader(s.do("GET /api/model", "")))
	if must(t, err); m.ID != job.ID {
		t.Errorf("after a restart the model is %s, want %s", m.ID, job.ID)
	}
}

func TestAddedFilesExportAsADataSet(t *testing.T) {
	t.Parallel()
	s, dir := start(t, triggered, graph.Options{}), t.TempDir()
	file := fallVideo(t)
	for _, label := range []string{"=1+1", " FIGHT ", "../x"} {
		s.do("POST /api/examples/file?label="+url.QueryEscape(label), file)
	}
	export := s.do("GET /api/examples.zip", "")
	files, err := zip.NewReader(bytes.NewReader(export), int64(len(export)))
	must(t, err)
	must(t, os.CopyFS(dir, files))
	set, err := dataset.Read(filepath.Join(dir, "clips", "clips.csv"))
	must(t, err)
	clip, err := os.ReadFile(set.Clips[0].File)
	must(t, err)
	if !slices.Equal(set.Labels, []string{"../x", "=1+1", "fight"}) || len(decode(t, clip)) != 33 || bytes.Contains(export, []byte(",=1+1")) {
		t.Errorf("got %+v", set)
	}
}

var (
	epoch   = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	cameras = []string{"lobby", "=1+1", "入口", "*"}
)

// withEvents starts a site that has stored the start and the end of an event each second since epoch.
func withEvents(t testing.TB, n int) *site {
	s := start(t, triggered, graph.Options{NATS: testnats.Start(t).URL})
	js, err := jetstream.New(s.Conn())
	must(t, err)
	_, err = eventlog.Ensure(t.Context(), js, config.NATS{})
	must(t, err)
	for i := range 2 * n {
		e := stream.Event{ID: fmt.Sprint(i / 2), Seq: i % 2, Type: stream.EventStart, Camera: cameras[i/2%4], Label: []string{"fight", "fall"}[i/8%2],
			Start: epoch.Add(time.Duration(i/2) * time.Second)}
		if e.Seq == 1 {
			e.Type, e.End = stream.EventEnd, &e.Start
		}
		m, err := eventlog.Message(&e)
		if must(t, err); i%1000 == 999 || i == 2*n-1 {
			_, err = js.PublishMsg(t.Context(), m)
		} else {
			err = s.Conn().PublishMsg(m)
		}
		must(t, err)
	}
	return s
}

func TestEventsAreFilteredPagedAndExported(t *testing.T) {
	t.Parallel()
	s := withEvents(t, 960)
	const filter = "?camera=*&label=fall&from=2027-01-01T00:00:00Z&to=2027-01-01T00:06:24Z"
	var ids []string
	for page, before := (list{More: true}), ""; page.More; before = ids[len(ids)-1] {
		page = get[list](s, "/api/events"+filter+"&limit=20&before="+before)
		if page.Total != 48 || slices.Min(page.Timeline.Counts) != 1 {
			t.Fatalf("got %+v", page)
		}
		for _, r := range page.Rows {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) != 48 || ids[0] != "383" || ids[20] != "223" || ids[47] != "7" {
		t.Errorf("got %v", ids)
	}

	s.do("PUT /api/examples/957", `{"label":"@home"}`)
	rows, err := csv.NewReader(bytes.NewReader(s.do("GET /api/events.csv", ""))).ReadAll()
	must(t, err)
	if want := "957 '=1+1 fall 0.000 2027-01-01T00:15:57Z 2027-01-01T00:15:57Z   '@home false"; len(rows) != 961 || strings.Join(rows[3], " ") != want {
		t.Errorf("got %d rows, with %q", len(rows), rows[3])
	}
}

func BenchmarkListOf100000Events(b *testing.B) {
	s, began := withEvents(b, 100_000), time.Now()
	if total := get[list](s, "/api/events").Total; total != 100_000 {
		b.Fatal(total)
	}
	first := time.Since(began)
	for _, query := range []string{"", "?camera=lobby&label=fall", "?before=100"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				s.do("GET /api/events"+query, "")
			}
			b.ReportMetric(first.Seconds(), "s/first-request")
		})
	}
}
