package graph_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func startWithSockets(t *testing.T, r *rig, text string) *graph.Running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	running, err := r.parse(text + "\nlisten: 127.0.0.1:0\nsources: {manual: }").Start(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		expect(t, "the run's error", running.Wait(), nil)
	})
	return running
}

func get(t *testing.T, running *graph.Running, path string) (status int, body string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + running.HTTPAddr + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func TestStatusHealthAndMetrics(t *testing.T) {
	r, analysed := newRig(t), make(chan struct{})
	r.write = func(string) error { analysed <- struct{}{}; return nil }
	running := startWithSockets(t, r, "nats: {listen: 127.0.0.1:0}")
	conn, err := nats.Connect(running.NATSURL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	statuses, _ := conn.SubscribeSync("streamrec.status.Front=20=22door=22")
	expect(t, "flush", conn.Flush(), nil)

	feed := <-r.feeds
	lane, _ := feed.OpenGuest(`Front "door"`)
	feed.Drop(graph.DropRefused, 1)
	lane.Drop(graph.DropGarbage, 2)
	for range 2 {
		expect(t, "push", lane.PushWait(&stream.Frame{}), nil)
		<-analysed
		lane.Offline(errors.New("cable cut"))
		<-analysed
	}
	var status stream.Status
	for status.Cause != "cable cut" {
		m, err := statuses.NextMsg(time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "decoding", json.Unmarshal(m.Data, &status), nil)
	}
	expect(t, "status", status.Camera+" "+string(status.State)+" "+status.Model, `Front "door" offline m`)

	code, body := get(t, running, "/healthz")
	expect(t, "health code", code, http.StatusOK)
	expect(t, "health", body, `{"status":"ok","cameras":{"offline":1}}`+"\n")

	_, metrics := get(t, running, "/metrics")
	for _, line := range []string{
		`frames_received_total{camera="Front \"door\""} 4`,
		`frames_analysed_total{camera="Front \"door\""} 2`,
		`frames_dropped_total{camera="Front \"door\"",cause="garbage"} 2`,
		`reconnects_total{camera="Front \"door\""} 1`,
		`camera_state{camera="Front \"door\"",state="offline"} 1`,
		`events_total{label="fight"} 2`,
	} {
		expect(t, line, strings.Contains(metrics, "\nstreamrec_"+line+"\n"), true)
	}
	manual, _ := os.ReadFile("../docs/operating.md")
	for _, name := range regexp.MustCompile(`# TYPE streamrec_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		expect(t, name[1]+" is documented", strings.Contains(string(manual), "`"+name[1]+"`"), true)
	}

	expect(t, "close", lane.Close(), nil)
	_, metrics = get(t, running, "/metrics")
	expect(t, "a closed lane leaves metrics", strings.Contains(metrics, "Front"), false)
}

func TestARunStartsWhileNATSIsAwayAndSaysSo(t *testing.T) {
	vacant, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "close", vacant.Close(), nil)
	r := newRig(t)
	running := startWithSockets(t, r, "nats: {url: 'nats://me:hunter2@"+vacant.Addr().String()+"'}")
	code, _ := get(t, running, "/healthz")
	expect(t, "health code", code, http.StatusServiceUnavailable)
	expect(t, "warnings", r.logged("NATS is unreachable"), 1)
	expect(t, "passwords", r.logged("hunter2")+strings.Count(running.NATSURL, "hunter2"), 0)
}

func TestARunOnFilesWaitsForASlowNATSUnlessItIsStopped(t *testing.T) {
	for stopAfter, want := range map[time.Duration]string{time.Minute: "<nil>", 5 * time.Second: "NATS did not stop in time, so events may be missing"} {
		synctest.Test(t, func(t *testing.T) {
			const delivery = 20 * time.Second
			ctx, cancel := context.WithTimeout(t.Context(), stopAfter)
			defer cancel()
			running, err := newRig(t).parse("sources: {clip: {frames: 1}}").StartWithServices(ctx, func() error { time.Sleep(delivery); return nil })
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "the run's error", fmt.Sprint(running.Wait()), want)
			time.Sleep(delivery)
		})
	}
}
