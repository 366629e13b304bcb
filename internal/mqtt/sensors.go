package mqtt

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/stream"
)

// The payloads that Home Assistant expects unless it is told of others.
const (
	online, offline = "online", "offline"
	on, off         = "ON", "OFF"
)

type camera struct {
	name    string
	labels  []string
	watched bool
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

func (p *Publisher) discoveryTopic(s sensor) string {
	return p.DiscoveryPrefix + "/binary_sensor/streamrec/" + digest(p.Prefix, s.camera, s.label) + "/config"
}

func (p *Publisher) publishCamera(ctx context.Context, c camera) error {
	back := c.watched && !p.watched[c.name]
	p.watched[c.name] = c.watched
	for _, label := range c.labels {
		if label == stream.Background {
			continue
		}
		s := sensor{c.name, label}
		if back {
			// Another worker may have had the camera meanwhile, and announced it as its own.
			delete(p.conn.retained, p.discoveryTopic(s))
			delete(p.conn.retained, p.topic("state", s.camera, s.label))
		}
		if err := p.publishSensor(ctx, s); err != nil {
			return err
		}
	}
	state := offline
	if c.watched {
		state = online
	}
	return p.conn.publish(ctx, p.topic("process", p.id, c.name), state, true)
}

func (p *Publisher) publishSensor(ctx context.Context, s sensor) error {
	stateTopic, state := p.topic("state", s.camera, s.label), off
	if slices.Contains(slices.Collect(maps.Values(p.open)), s) {
		state = on
	}
	if err := p.conn.publish(ctx, stateTopic, state, true); err != nil || p.DiscoveryPrefix == "" {
		return err
	}
	payload, err := json.Marshal(announcement{
		Name: s.label, UniqueID: digest(p.Prefix, s.camera, s.label), StateTopic: stateTopic, AttributesTopic: p.topic("detections", s.camera, s.label),
		Availability: []availability{{p.topic("process", p.id)}, {p.topic("process", p.id, s.camera)}}, AvailabilityMode: "all",
		Device: device{s.camera, []string{digest(p.Prefix, s.camera)}}, Origin: device{Name: "streamrec"},
	})
	if err != nil {
		return err
	}
	return p.conn.publish(ctx, p.discoveryTopic(s), string(payload), true)
}
