package streamrec_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/outbox"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

// released holds files as the first release wrote them. Its README says what is in them.
const released = "testdata/format1"

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func releasedDataFolder(t *testing.T) string {
	t.Helper()
	packed, err := zip.OpenReader(filepath.Join(released, "data.zip"))
	must(t, err)
	defer packed.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, packed))
	return dir
}

// holdings is all that a data folder gives back.
type holdings struct {
	Events  []stream.Event
	Records *archive.Records
	Footage archive.Footage
	Clip    string
}

// releasedMessages counts three that were stored, three that waited, and the end of the event that was left open.
const releasedMessages = 7

// runOn runs a pipeline on the folder until the outbox is delivered, and reads it all.
func runOn(t *testing.T, dir string) (h holdings) {
	t.Helper()
	p, err := streamrec.Parse(`{nats: {listen: "127.0.0.1:0"}, listen: "off"}`, graph.Options{DataDir: dir, Log: quiet})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	running, err := p.Start(ctx)
	must(t, err)
	defer func() {
		stop()
		// On a busy machine, Wait may give up on the server. The lock is held until it has stopped.
		_ = running.Wait()
		lock := flock.New(filepath.Join(dir, "lock"))
		must(t, lock.Lock())
		must(t, lock.Unlock())
	}()
	conn, err := nats.Connect(running.NATSURL)
	must(t, err)
	defer conn.Close()

	testnats.Await(t, "the outbox's messages", func() bool {
		h.Events = nil
		must(t, eventlog.Replay(ctx, conn, eventlog.Query{}, func(s *eventlog.Stored) error {
			h.Events = append(h.Events, s.Event)
			return nil
		}))
		return len(h.Events) >= releasedMessages
	})
	// Only the messages of one event keep their order.
	slices.SortStableFunc(h.Events, func(a, b stream.Event) int { return strings.Compare(a.ID, b.ID) })

	stored := archive.New(conn, func() config.Site { return config.DefaultSite })
	h.Records, err = stored.Records(ctx)
	must(t, err)
	h.Footage, err = stored.Stat(ctx, "stored"+archive.ClipSuffix)
	must(t, err)
	clip, err := stored.Read(ctx, h.Footage.Name)
	must(t, err)
	h.Clip = string(clip)
	return h
}

func readReleased[T any](t *testing.T, name string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(released, name))
	must(t, err)
	must(t, json.Unmarshal(text, &value))
	return value
}

// expectReleased lets value have fields that the release did not.
func expectReleased(t *testing.T, name string, value any) {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	var got any
	must(t, json.Unmarshal(text, &got))
	if !covers(got, readReleased[any](t, name)) {
		t.Errorf("%s differs from what was read:\n%s", name, text)
	}
}

func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for key, value := range want {
			ok = ok && covers(fields[key], value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, covers)
	}
	return got == want
}

func TestAReleasedDataFolderOpensAndOutlastsABackup(t *testing.T) {
	dir := releasedDataFolder(t)
	expectReleased(t, "data.json", runOn(t, dir))

	// These are the commands of docs/operating.md.
	backup, restored := filepath.Join(t.TempDir(), "streamrec.tar.gz"), t.TempDir()
	for _, args := range [][]string{{"-czf", backup, "-C", dir, "."}, {"-xzf", backup, "-C", restored}} {
		if out, err := exec.Command("tar", args...).CombinedOutput(); err != nil {
			t.Fatalf("tar %v: %v\n%s", args, err, out)
		}
	}
	must(t, os.RemoveAll(dir))
	expectReleased(t, "data.json", runOn(t, restored))
}

func TestAReleasedSinkJournalIsDelivered(t *testing.T) {
	path := filepath.Join(releasedDataFolder(t), "outbox-webhook.db")
	// The simulated clock keeps the messages from growing too old to send.
	synctest.Test(t, func(t *testing.T) {
		var sent []stream.Event
		q := outbox.OpenQueue(path, func(_ context.Context, e *stream.Event) error {
			sent = append(sent, *e)
			return nil
		}, func(err error) { t.Error(err) }, quiet)
		synctest.Wait()
		must(t, q.Close(t.Context(), 0))
		expectReleased(t, "webhook.json", sent)
	})
}
