package sinks_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/mqtt"
	"github.com/streamrec/streamrec/internal/testnats"
	"github.com/streamrec/streamrec/stream"
)

const (
	brokerPassword = "hunter2 p@ss#/:%[,"
	discovery      = `homeassistant/binary_sensor/[\w-]+/[\w-]+/config`
)

// broker is a mosquitto that asks for a password, and keeps nothing when it stops.
type broker struct {
	t                      *testing.T
	program, conf, address string
	stop                   func()

	mu sync.Mutex
	// heard holds the payloads on each topic.
	heard map[string][]string
}

func newBroker(t *testing.T) *broker {
	onPath, _ := exec.LookPath("mosquitto")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/mosquitto"))
	if err != nil {
		t.Skip("mosquitto is not installed: run scripts/need mosquitto")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	me, err := user.Current()
	must(t, err)
	dir := t.TempDir()
	b := &broker{t: t, program: program, conf: filepath.Join(dir, "conf"), address: free.Addr().String(), stop: func() {}}
	passwords := filepath.Join(dir, "passwords")
	must(t, exec.CommandContext(t.Context(), "mosquitto_passwd", "-b", "-c", passwords, "me", brokerPassword).Run())
	must(t, os.WriteFile(b.conf, fmt.Appendf(nil, "user %s\nlistener %d 127.0.0.1\npassword_file %s\n",
		me.Username, free.Addr().(*net.TCPAddr).Port, passwords), 0o600))
	t.Cleanup(func() { b.stop() })
	return b
}

// start returns once everything on the broker is being heard.
func (b *broker) start() {
	server := exec.Command(b.program, "-c", b.conf)
	must(b.t, server.Start())
	client := paho.NewClient(paho.NewClientOptions().AddBroker(b.address).SetUsername("me").SetPassword(brokerPassword).SetAutoReconnect(false))
	b.stop = sync.OnceFunc(func() {
		client.Disconnect(100)
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	testnats.Await(b.t, "the broker", func() bool { token := client.Connect(); return token.Wait() && token.Error() == nil })
	b.mu.Lock()
	b.heard = map[string][]string{}
	b.mu.Unlock()
	token := client.Subscribe("#", 1, func(_ paho.Client, m paho.Message) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.heard[m.Topic()] = append(b.heard[m.Topic()], string(m.Payload()))
	})
	token.Wait()
	must(b.t, token.Error())
}

// await returns the last payload on a topic that matches a pattern, once the topic's payloads, with spaces between, match another.
func (b *broker) await(topic, payloads string) (last string) {
	b.t.Helper()
	topics, wanted := regexp.MustCompile("^"+topic+"$"), regexp.MustCompile(payloads)
	testnats.Await(b.t, payloads+" on "+topic, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		for name, all := range b.heard {
			if topics.MatchString(name) && wanted.MatchString(strings.Join(all, " ")) {
				last = all[len(all)-1]
			}
		}
		return last != ""
	})
	return last
}

func TestHomeAssistantCanFollowACameraThroughMosquitto(t *testing.T) {
	b, s := newBroker(t), newSite(t)
	sink := func(password string) string {
		return fmt.Sprintf(`mqtt: {url: "mqtt://%s", user: me, password: %q, prefix: site/north}`, b.address, password)
	}
	b.start()
	s.start(sink("hunter2"))
	s.awaitLog("not Authorized")
	must(t, s.Reload(s.parse(true, sink(brokerPassword))))

	// The sensor is announced before any event, on a topic of the form that Home Assistant accepts.
	var sensor struct {
		State        string `json:"state_topic"`
		Attributes   string `json:"json_attributes_topic"`
		Availability []struct{ Topic string }
		Device       struct{ Name string }
	}
	must(t, json.Unmarshal([]byte(b.await(discovery, `"name":"fight"`)), &sensor))
	if sensor.Device.Name != cameraName || sensor.State != "site/north/state/Front=2Fdoor=20=23=2B/fight" || len(sensor.Availability) != 2 {
		t.Fatalf("announced %+v", sensor)
	}
	for _, a := range sensor.Availability {
		b.await(a.Topic, "online$")
	}

	// Two fights that overlap keep the sensor on until both have ended.
	cue("A", stream.EventStart)
	cue("B", stream.EventStart)
	cue("A", stream.EventEnd)
	b.await(sensor.Attributes, `"id":"A".*"id":"B".*"id":"A","seq":1`)
	b.await(sensor.State, "ON$")
	cue("B", stream.EventEnd)
	b.await(sensor.State, "^(OFF )+(ON )+OFF( OFF)*$")

	// A broker that comes back empty gets the announcement again. No subscriber
	// is sure to be there first, but the retained state shows that the event waited.
	b.stop()
	cue("C", stream.EventStart)
	s.awaitLog("does not take events")
	b.start()
	b.await(sensor.State, "ON$")
	b.await(discovery, `"name":"fight"`)

	s.SendTest(graph.TestRequest{})
	b.await("site/north/detections/test/test", `"type":"end"`)
	s.halt()
	b.await(sensor.Availability[0].Topic, "offline$")
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := b.heard["site/north/state/test/test"]; left != nil {
		t.Errorf("a test event left the state %v", left)
	}
}

func TestASensorIsAnnouncedByTheWorkerThatHasItsCamera(t *testing.T) {
	b := newBroker(t)
	b.start()
	worker := func(name string) *mqtt.Publisher {
		p := mqtt.NewPublisher(mqtt.Options{
			URL: &url.URL{Host: b.address, User: url.UserPassword("me", brokerPassword)}, Timeout: time.Minute,
			Prefix: "site", States: true, DiscoveryPrefix: "homeassistant", Identity: name, Log: slog.New(slog.DiscardHandler),
		})
		t.Cleanup(p.Close)
		return p
	}
	claim := func(p *mqtt.Publisher, epoch uint64) {
		p.Watch(&stream.Status{Camera: "door", State: stream.Online, Epoch: epoch}, []string{"fight"})
	}
	announcements := func(n int) string { return b.await(discovery, fmt.Sprintf(`^(\S+ ){%d}\S+$`, n-1)) }

	// A worker hears no status of a camera that leaves it.
	east, west := worker("east"), worker("west")
	claim(east, 1)
	first := announcements(1)
	claim(west, 2)
	second := announcements(2)
	claim(east, 3)
	if third := announcements(3); third != first || third == second {
		t.Errorf("the camera moved and came back, and was announced as\n%s\n%s\n%s", first, second, third)
	}

	// A worker that starts again ends the events that its crash left open.
	must(t, worker("north").Send(t.Context(), &stream.Event{ID: "A", Type: stream.EventEnd, Camera: "door", Label: "fight"}))
	must(t, east.Send(t.Context(), &stream.Event{ID: "B", Type: stream.EventStart, Camera: "door", Label: "fight"}))
	b.await("site/state/door/fight", "ON$")
	if last := b.await(discovery, "."); last != first {
		t.Errorf("a worker without the camera announced %s", last)
	}
}
