package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

// saveVariant writes the starter model with one label renamed.
func saveVariant(t *testing.T, from, to string) (path, id string) {
	t.Helper()
	m, err := model.Starter()
	if err != nil {
		t.Fatal(err)
	}
	variant := m.Copy()
	variant.Labels = slices.Clone(m.Labels)
	variant.Labels[slices.Index(m.Labels, from)] = to
	path = filepath.Join(t.TempDir(), "variant.model")
	if err := variant.Save(path); err != nil {
		t.Fatal(err)
	}
	return path, variant.ID
}

func TestAClusterMovesCamerasAndSwapsModels(t *testing.T) {
	t.Parallel()
	url, path := testnats.Start(t).URL.Reveal(), filepath.Join(t.TempDir(), "site.yaml")
	const site = "cluster: true\nworker: {lease: 10m}\nnats: {url: %q}\nlisten: 'off'\nlimits: {silence: 10m}\n" +
		"stages: {brightness: , events: {labels: {fight: {threshold: 0.5}}}}\n"
	if err := os.WriteFile(path, fmt.Appendf(nil, site, url), 0o600); err != nil {
		t.Fatal(err)
	}
	command := func(wantStatus int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "streamrec", append(args, "-c", path)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantStatus {
			t.Fatalf("%v: %v: %s", args, cmd.ProcessState, out)
		}
		return string(out)
	}
	if out := command(exitFailed, "model", "reset"); !strings.Contains(out, "no pipeline with") {
		t.Errorf("without a cluster: %s", out)
	}
	watch := startProcess(t, "watch", "-c", path, "--json")
	watch.await(watch.stderr, `"watching"`)
	one := startProcess(t, "run", "-c", path, "--worker", "one")
	one.await(one.stderr, "joined the cluster")

	conn, err := nats.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fight := func() map[string]any {
		t.Helper()
		f := &stream.Frame{Width: 32, Height: 32, Pix: slices.Repeat([]byte{255}, 32*32)}
		publisher := framemsg.Publisher{Conn: conn, Camera: "Front door", Raw: true, Confirm: true}
		for range 4 {
			f.Time = time.Now()
			if err := publisher.Publish(t.Context(), f); err != nil {
				t.Fatal(err)
			}
			time.Sleep(100 * time.Millisecond) // frames that come too close together are thinned out
		}
		return watch.await(watch.stdout, `"type":"start"`)
	}
	first := fight()
	two := startProcess(t, "run", "-c", path, "--worker", "two")
	two.await(two.stderr, "joined the cluster")

	fits, id := saveVariant(t, stream.Background, "calm")
	if out := command(0, "model", "push", fits); out != fmt.Sprintf("one uses model %s\ntwo uses model %[1]s\n", id) {
		t.Errorf("a push gave %s", out)
	}
	misfit, _ := saveVariant(t, "fight", "brawl")
	if out := command(exitFailed, "model", "push", misfit); !strings.Contains(out, `the model has no label "fight"`) {
		t.Errorf("a misfit gave %s", out)
	}
	one.signal(syscall.SIGHUP)
	one.await(one.stderr, `"reloaded"`)
	testnats.Await(t, "the status to show the same stream, with the model that fits", func() bool {
		var site siteStatus
		if err := json.Unmarshal([]byte(command(0, "status", "--json", "--wait", "300ms")), &site); err != nil {
			t.Fatal(err)
		}
		c := site.Cameras[0]
		return c.State == stream.Online && c.Model == id && float64(c.Epoch) == first["epoch"] && site.Model == id && site.Workers[1].Model == id
	})
	if out := strings.Join(strings.Fields(command(0, "status", "--wait", "0s")), " "); !strings.Contains(out, "Front door one") {
		t.Errorf("status printed %s", out)
	}

	one.signal(syscall.SIGTERM)
	two.await(two.stderr, "camera taken")
	if second := fight(); first["worker"] != "one" || second["worker"] != "two" || second["epoch"].(float64) <= first["epoch"].(float64) {
		t.Errorf("the camera gave %v, and then %v", first, second)
	}
	if out := command(0, "model", "reset"); strings.Contains(out, id) || !strings.Contains(out, "two uses model") {
		t.Errorf("a reset gave %s", out)
	}
}
