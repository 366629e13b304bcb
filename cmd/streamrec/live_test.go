package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/stream"
)

// process is a streamrec command that runs beside the test.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr *bufio.Scanner
}

func startProcess(t *testing.T, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, "streamrec", append(args, "--log-json")...), t: t}
	p.Env = append(os.Environ(), "STATE_DIRECTORY="+t.TempDir())
	lines := func(r io.Reader, err error) *bufio.Scanner {
		if err != nil {
			t.Fatal(err)
		}
		return bufio.NewScanner(r)
	}
	p.stdout, p.stderr = lines(p.StdoutPipe()), lines(p.StderrPipe())
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = p.Wait() })
	return p
}

// await returns the next JSON line that holds text.
func (p *process) await(lines *bufio.Scanner, text string) (fields map[string]any) {
	p.t.Helper()
	for lines.Scan() {
		p.t.Log(lines.Text())
		if strings.Contains(lines.Text(), text) {
			if err := json.Unmarshal(lines.Bytes(), &fields); err != nil {
				p.t.Fatal(err)
			}
			return fields
		}
	}
	p.t.Fatalf("%v never printed %s", p.Args, text)
	return nil
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
}

func TestALiveRunPublishesReloadsAndStops(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.yaml")
	save := func(more string) {
		const site = "nats: {listen: 127.0.0.1:0}\nlisten: 127.0.0.1:0\nstages: {brightness: , events: }\n"
		if err := os.WriteFile(path, []byte(site+more), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("")
	run := startProcess(t, "run", "-c", path, "--json")
	url := run.await(run.stderr, `"running"`)["nats"].(string)
	watch := startProcess(t, "watch", "--nats", url, "--json", "--status", "--camera", "Front door")
	watch.await(watch.stderr, `"watching"`)

	conn, err := nats.Connect(url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var white bytes.Buffer
	if err := png.Encode(&white, &image.Gray{Pix: bytes.Repeat([]byte{255}, 32*32), Stride: 32, Rect: image.Rect(0, 0, 32, 32)}); err != nil {
		t.Fatal(err)
	}
	fight := func() {
		for range 4 {
			if m, err := conn.Request(stream.FramesSubject("Front door"), white.Bytes(), time.Minute); err != nil || len(m.Data) > 0 {
				t.Fatal(m, err)
			}
			time.Sleep(50 * time.Millisecond) // frames that come too close together are thinned out
		}
	}
	if err := conn.Publish("streamrec.detections.Front=20door.fight", []byte("not JSON")); err != nil {
		t.Fatal(err)
	}
	fight()
	first := watch.await(watch.stdout, `"type":"start"`)
	if printed := run.await(run.stdout, `"type":"start"`); printed["id"] != first["id"] || first["camera"] != "Front door" {
		t.Errorf("run printed %v, and watch %v", printed, first)
	}

	save("camras:\n")
	run.signal(syscall.SIGHUP)
	run.await(run.stderr, `site.yaml:4:1: unknown key \"camras\"`)
	save("cameras: {Front*: {events: {threshold: 0.8}}}\n")
	run.signal(syscall.SIGHUP)
	run.await(run.stderr, `"reloaded"`)
	if end := watch.await(watch.stdout, `"type":"end"`); end["id"] != first["id"] || end["reason"] != "reload" {
		t.Errorf("the reload gave %v", end)
	}

	test := startProcess(t, "test-event", "--nats", url, "--label", "a.b")
	if !test.stdout.Scan() || !strings.Contains(test.stdout.Text(), "[nats], and came back on streamrec.detections.test.a=2Eb") {
		t.Errorf("test-event printed %q", test.stdout.Text())
	}
	run.await(run.stdout, `"test":true`)
	replay := startProcess(t, "watch", "--nats", url, "--json", "--since", "1d", "--count", "1")
	if missed := replay.await(replay.stdout, "{"); missed["id"] != first["id"] || missed["late"] != first["late"] {
		t.Errorf("the replay began with %v", missed)
	}

	fight()
	second := watch.await(watch.stdout, `"type":"start"`)
	run.signal(syscall.SIGINT)
	if err := run.Wait(); err != nil {
		t.Errorf("run: %v", err)
	}
	if end := watch.await(watch.stdout, `"type":"end"`); end["id"] != second["id"] || end["reason"] != "stopped" {
		t.Errorf("stopping gave %v", end)
	}
	watch.signal(syscall.SIGTERM)
	if err := watch.Wait(); err != nil {
		t.Errorf("watch: %v", err)
	}
}
