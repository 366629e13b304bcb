package archive_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*archive.Archive
	t    *testing.T
	bus  *bus.Bus
	site config.Site
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, site: config.DefaultSite}
	r.site.DataDir, r.site.Footage.MinFree = config.Path(t.TempDir()), 0
	r.open()
	t.Cleanup(func() { r.must(r.bus.Close()) })
	return r
}

func (r *rig) open() {
	var err error
	r.bus, err = bus.Open(config.NATS{Listen: "127.0.0.1:0"}, string(r.site.DataDir), slog.New(slog.DiscardHandler))
	r.must(err)
	r.Archive = archive.New(r.bus.Conn, func() config.Site { return r.site })
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// put stores a clip of ten seconds that ended some time ago, and returns its bytes.
func (r *rig) put(id, camera string, ago time.Duration, size int) []byte {
	r.t.Helper()
	data, end := make([]byte, size), time.Now().Add(-ago)
	_, _ = rand.Read(data)
	r.must(r.PutFootage(r.t.Context(), archive.Footage{Name: id + archive.ClipSuffix, Camera: camera, Start: end.Add(-10 * time.Second), End: end}, data))
	return data
}

// expect takes clips whose ids are single letters.
func (r *rig) expect(want string) {
	r.t.Helper()
	var got string
	for id := 'a'; id <= 'f'; id++ {
		if _, err := r.Read(r.t.Context(), string(id)+archive.ClipSuffix); err == nil {
			got += string(id)
		} else if !errors.Is(err, archive.ErrNotFound) {
			r.t.Fatal(err)
		}
	}
	if got != want {
		r.t.Errorf("the clips are %q, want %q", got, want)
	}
}

func TestRetentionSparesWhatIsLabelled(t *testing.T) {
	r := newRig(t)
	r.site.Footage.MaxSize = 2500
	labelled := archive.Example{ID: "a", Label: "fight", Event: &stream.Event{ID: "a"}}
	r.must(r.PutExample(t.Context(), labelled))
	r.put("a", "lobby", 400*24*time.Hour, 500)
	r.put("b", "lobby", 15*24*time.Hour, 10)
	r.put("c", "lobby", 3*time.Hour, 1000)
	r.must(r.Sweep(t.Context()))
	r.expect("ac")
	r.put("d", "lobby", 2*time.Hour, 1000)
	r.put("e", "lobby", time.Hour, 1000)
	r.expect("ade")

	r.must(r.bus.Close())
	r.open()
	r.must(r.Sweep(t.Context()))
	r.expect("ade")
	r.must(r.DeleteExample(t.Context(), labelled))
	r.must(r.Sweep(t.Context()))
	r.expect("de")
}

func TestErasedFootageLeavesTheDisk(t *testing.T) {
	r := newRig(t)
	kept := r.put("a", "lobby", 2*time.Hour, 900_000)
	gone := r.put("b", "lobby", time.Hour, 300_000)
	r.put("c", "lobby.*", time.Hour, 10)
	r.put("d", "lobby", 0, 10)
	r.must(r.PutExample(t.Context(), archive.Example{ID: "b", Label: "fight"}))
	instant := time.Now().Add(-time.Hour - 8*time.Second)
	if n, err := r.Erase(t.Context(), "lobby", instant.Add(-time.Minute), instant.Add(time.Minute)); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	r.expect("acd")
	if records, err := r.Records(t.Context()); err != nil || len(records.Examples) > 0 {
		t.Errorf("got %v, %v", records, err)
	}
	var disk []byte
	r.must(filepath.WalkDir(string(r.site.DataDir), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		disk = append(disk, data...)
		return err
	}))
	if !bytes.Contains(disk, kept[:64]) || bytes.Contains(disk, gone[:64]) || bytes.Contains(disk, gone[len(gone)-64:]) {
		t.Error("the disk lacks the clip that was kept, or holds the one that was erased")
	}
}

func TestWhatAStopLeavesOfAClipIsRemoved(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.put("a", "lobby", 0, 10)
	files, err1 := r.bus.JetStream.ObjectStore(ctx, "streamrec-footage")
	beneath, err2 := r.bus.JetStream.Stream(ctx, "OBJ_streamrec-footage")
	r.must(errors.Join(err1, err2))
	messages := func() uint64 {
		info, err := beneath.Info(ctx)
		r.must(err)
		return info.State.Msgs
	}
	whole := messages()

	stopping, stop := context.WithCancel(ctx)
	defer stop()
	from, to := io.Pipe()
	go func() {
		_, _ = to.Write([]byte("the start of a clip"))
		_, _ = to.Write(nil) // returns once the chunk before is on its way
		stop()
		_ = to.CloseWithError(context.Canceled)
	}()
	if _, err := files.Put(stopping, jetstream.ObjectMeta{Name: "b.mp4"}, from); err == nil {
		t.Fatal("the clip was stored")
	}
	testnats.Await(t, "the fragment", func() bool { return messages() > whole })
	if r.must(r.Sweep(ctx)); messages() == whole {
		t.Error("a clip that may be under way was removed")
	}
	if r.must(r.RemoveFragmentsNow(ctx)); messages() != whole {
		t.Errorf("%d messages are left, want %d", messages(), whole)
	}
	r.expect("a")
}

func TestAFillingDiskStopsFootage(t *testing.T) {
	r := newRig(t)
	r.site.Footage.MinFree = 1 << 60
	err := r.PutFootage(t.Context(), archive.Footage{Name: "a" + archive.ClipSuffix}, []byte("clip"))
	if !errors.Is(err, archive.ErrNoRoom) || !strings.Contains(err.Error(), "footage.min_free") {
		t.Errorf("got %v", err)
	}
	r.expect("")
}

func TestALabelledEventOutlastsTheStream(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	stored, err := eventlog.Ensure(ctx, r.bus.JetStream, config.NATS{})
	r.must(err)
	publish := func(id string, seq int, second int64) {
		m, err := eventlog.Message(&stream.Event{ID: id, Seq: seq, Camera: "lobby", Label: "fight", Start: time.Unix(second, 0)})
		r.must(err)
		_, err = r.bus.JetStream.PublishMsg(ctx, m)
		r.must(err)
	}
	expect := func(want ...string) {
		t.Helper()
		events, err := r.Events(ctx, archive.Filter{})
		r.must(err)
		var got []string
		for _, e := range events {
			got = append(got, e.MessageID())
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	publish("b", 0, 2)
	expect("b.0")
	publish("a", 1, 1) // late, and its end before its start
	publish("a", 0, 1)
	publish("b", 1, 2)
	expect("b.1", "a.1")
	a, err := r.Event(ctx, "a")
	r.must(errors.Join(err, r.PutExample(ctx, archive.Example{ID: "a", Label: "normal", Event: a}), stored.Purge(ctx)))
	publish("c", 0, 3)
	expect("c.0", "a.1")
	r.must(r.bus.Close())
	r.open()
	expect("c.0", "a.1")
}

func TestTheFirstFormatIsReadAndANewerOneRefused(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.must(r.Sweep(ctx))
	records, err := r.bus.JetStream.KeyValue(ctx, "streamrec-page")
	r.must(err)
	files, err := r.bus.JetStream.ObjectStore(ctx, "streamrec-footage")
	r.must(err)
	store := func(format string) {
		_, err1 := records.PutString(ctx, "drawing.a=2Eb", `{"format":`+format+`,"value":{"masks":[[[0,0],[1,0],[1,1]]],"zones":null,"require":false}}`)
		_, err2 := records.PutString(ctx, "example.a", `{"format":1,"value":{"id":"a","label":"fight","camera":"a.b","time":"2027-01-02T09:14:03Z","event":null}}`)
		_, err3 := files.Put(ctx, jetstream.ObjectMeta{Name: "a.mp4", Description: `{"format":` + format +
			`,"camera":"a.b","start":"2027-01-02T09:14:00Z","end":"2027-01-02T09:14:09Z","from":3.5,"to":6}`}, strings.NewReader("clip"))
		r.must(errors.Join(err1, err2, err3))
	}
	store("1")
	got, err1 := r.Records(ctx)
	clip, err2 := r.Stat(ctx, "a.mp4")
	r.must(errors.Join(err1, err2))
	if len(got.Drawings["a.b"].Masks) != 1 || got.Examples["a"].Label != "fight" || clip.Camera != "a.b" || clip.From != 3.5 {
		t.Errorf("got %+v and %+v", got, clip)
	}
	store("2")
	_, err1 = r.Records(ctx)
	_, err2 = r.Stat(ctx, "a.mp4")
	for _, err := range []error{err1, err2, r.Sweep(ctx)} {
		if err == nil || !strings.Contains(err.Error(), "newer version") {
			t.Errorf("got %v", err)
		}
	}
}

func TestRecordsAreReadAgainOnlyAfterAChange(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	example := archive.Example{ID: "a", Label: "fight"}
	for examples, change := range []func(context.Context, archive.Example) error{r.DeleteExample, r.PutExample} {
		r.must(change(ctx, example))
		first, err1 := r.Records(ctx)
		second, err2 := r.Records(ctx)
		if r.must(errors.Join(err1, err2)); first != second || len(first.Examples) != examples {
			t.Errorf("got %+v, and then %+v", first, second)
		}
	}
}
