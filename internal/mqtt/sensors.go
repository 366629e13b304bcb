package mqtt

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// The payloads that Home Assistant expects unless it is told of others.
const (
	online, offline = "online", "offline"
	on, off         = "ON", "OFF"
)

// forgetAfter is many heartbeats. Without it, names that come and go would fill the memory.
const forgetAfter = 10 * time.Minute

// report is what matters of a camera's status.
type report struct {
	standing
	labels []string
}

type standing struct {
	// watched says that the picture is being analysed.
	watched bool
	epoch   uint64
}

// camera is what was last published of one.
type camera struct {
	standing
	heard time.Time
	// retained holds what the present connection has put on each of its topics.
	retained map[string]string
}

// sensor is one label of one camera.
type sensor struct{ camera, label string }

// announcement is the discovery payload of a binary sensor.
type announcement struct {
	Name             string         `json:"name"`
	UniqueID         string         `json:"unique_id"`
	StateTopic       string         `json:"state_topic"`
	AttributesTopic  string         `json:"json_attributes_topic"`
	Availability     []availability `json:"availability"`
	AvailabilityMode string         `json:"availability_mode"`
	Device           device         `json:"device"`
	Origin           device         `json:"origin"`
}

type availability struct {
	Topic string `json:"topic"`
}

type device struct {
	Name        string   `json:"name"`
	Identifiers []string `json:"identifiers,omitempty"`
}

func (p *Publisher) topic(kind string, names ...string) string {
	levels := []string{p.Prefix, kind}
	for _, name := range names {
		levels = append(levels, stream.Escape(name))
	}
	return strings.Join(levels, "/")
}

func (p *Publisher) stateTopic(s sensor) string { return p.topic("state", s.camera, s.label) }

func (p *Publisher) state(s sensor) string {
	if slices.Contains(slices.Collect(maps.Values(p.open)), s) {
		return on
	}
	return off
}

// note records a camera's standing, and forgets the cameras that have long been silent.
func (p *Publisher) note(name string, is standing, now time.Time) *camera {
	if now.Sub(p.swept) > forgetAfter {
		p.swept = now
		maps.DeleteFunc(p.cameras, func(_ string, c *camera) bool { return now.Sub(c.heard) > forgetAfter })
	}
	c := p.cameras[name]
	// Another worker may have had a camera that comes back, and announced it as its own.
	if c == nil || is.watched && is != c.standing {
		c = &camera{retained: map[string]string{}}
		p.cameras[name] = c
	}
	c.standing, c.heard = is, now
	return c
}

func (p *Publisher) publishCamera(ctx context.Context, name string, r report) error {
	c := p.note(name, r.standing, time.Now())
	for _, label := range r.labels {
		if label == stream.Background {
			continue
		}
		if err := p.publishSensor(ctx, c, sensor{name, label}); err != nil {
			return err
		}
	}
	state := offline
	if c.watched {
		state = online
	}
	return p.retain(ctx, c, p.topic("process", p.id, name), state)
}

func (p *Publisher) publishSensor(ctx context.Context, c *camera, s sensor) error {
	if err := p.retain(ctx, c, p.stateTopic(s), p.state(s)); err != nil || p.DiscoveryPrefix == "" {
		return err
	}
	id := digest(p.Prefix, s.camera, s.label)
	payload, err := json.Marshal(announcement{
		Name: s.label, UniqueID: id, StateTopic: p.stateTopic(s), AttributesTopic: p.topic("detections", s.camera, s.label),
		Availability: []availability{{p.topic("process", p.id)}, {p.topic("process", p.id, s.camera)}}, AvailabilityMode: "all",
		Device: device{s.camera, []string{digest(p.Prefix, s.camera)}}, Origin: device{Name: "streamrec"},
	})
	if err != nil {
		return err
	}
	return p.retain(ctx, c, p.DiscoveryPrefix+"/binary_sensor/streamrec/"+id+"/config", string(payload))
}

// retain publishes a payload unless the topic has it. After an error the connection is given up, and retained with it.
func (p *Publisher) retain(ctx context.Context, c *camera, topic, payload string) error {
	if c.retained[topic] == payload {
		return nil
	}
	c.retained[topic] = payload
	return p.conn.publish(ctx, topic, payload, true)
}
