package graph_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

func TestAClusterNeedsSharedServersAndLiveCameras(t *testing.T) {
	newRig(t)
	_, err := graph.Parse("p", "cluster: true\nsources: {clip: {frames: 1}}", graph.Options{Base: base, Model: &graph.Model{}})
	expectError(t, err, "p:1:10: cluster needs nats.url")
	expectError(t, err, `p:2:11: source "clip": a cluster shares only live cameras`)
}

func TestAWorkerThatIsCutOffTakesNoMoreFrames(t *testing.T) {
	r, server := newRig(t), testnats.Start(t)
	var lastFrame atomic.Pointer[time.Time]
	r.work = func(*stream.Frame, *graph.Env) error { lastFrame.Store(new(time.Now())); return nil }
	const site = "cluster: true\nworker: {name: w, lease: 3s}\nnats: {url: %q}\nlisten: 'off'\nlimits: {silence: 10m}\nsources: {camera: }"
	running, err := r.parse(fmt.Sprintf(site, server.URL.Reveal())).Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = running.Wait() }) // a starved test may overstay
	testnats.Await(t, "a frame", func() bool { return lastFrame.Load() != nil })
	// This holds up the ending of sources, as a pause of the process would.
	release := running.HoldChanges()
	server.Stop()
	testnats.Await(t, "the frames to stop", func() bool { return time.Since(*lastFrame.Load()) > time.Second })
	release()
	testnats.Await(t, "the event's end", func() bool { return strings.HasSuffix(r.story("keep", "camera"), "end:moved") })
	r.mu.Lock()
	defer r.mu.Unlock()
	end := r.events["keep"][len(r.events["keep"])-1]
	expect(t, "the end is late, and says whose it is", end.Late && end.Worker == "w" && end.Epoch > 0, true)
}

func TestADataFolderServesOneRunAtATime(t *testing.T) {
	r, site := newRig(t), fmt.Sprintf("data_dir: %q\nnats: {listen: 127.0.0.1:0}", t.TempDir())
	startWithSockets(t, r, site)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expectError(t, r.parse(site+"\nlisten: 'off'\nsources: {manual: }").Run(ctx), "another streamrec is using it")
}
