package sinks

import (
	"errors"
	"strings"
	"unicode"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/mqtt"
)

type mqttSettings struct {
	Endpoint        endpoint `yaml:",inline"`
	Prefix          string   `yaml:"prefix" doc:"The start of every topic."`
	Discovery       bool     `yaml:"discovery" doc:"Announce each live camera to Home Assistant, with a binary sensor for each label."`
	DiscoveryPrefix string   `yaml:"discovery_prefix" doc:"Where Home Assistant looks for announcements."`
}

func init() {
	graph.Register(graph.RemoteSink[mqttSettings]{
		Type:     "mqtt",
		Doc:      "Publishes events and each label's state to a broker at mqtt:// or mqtts://, with Home Assistant discovery.",
		Defaults: mqttSettings{Endpoint: defaultEndpoint, Prefix: "streamrec", Discovery: true, DiscoveryPrefix: "homeassistant"},
		Check: func(s mqttSettings) error {
			_, err := s.options()
			return err
		},
		New: func(s mqttSettings, env *graph.RemoteEnv) (graph.Sender, error) {
			o, err := s.options()
			if err != nil {
				return nil, err
			}
			o.Identity, o.States, o.Log = env.Identity, env.Live, env.Log
			return mqtt.NewPublisher(o), nil
		},
	})
}

func (s mqttSettings) options() (mqtt.Options, error) {
	u, secure, err := s.Endpoint.resolve("mqtt", "mqtts")
	if err == nil && (strings.Trim(u.Path, "/") != "" || u.RawQuery != "") {
		err = config.Invalid("url", "the URL must end with the host or port; prefix sets the topics")
	}
	o := mqtt.Options{URL: u, TLS: secure, Timeout: s.Endpoint.Timeout, Prefix: s.Prefix}
	if s.Discovery {
		o.DiscoveryPrefix = s.DiscoveryPrefix
	}
	return o, errors.Join(err, checkTopic("prefix", s.Prefix), checkTopic("discovery_prefix", s.DiscoveryPrefix))
}

func checkTopic(key, topic string) error {
	for level := range strings.SplitSeq(topic, "/") {
		if level == "" || strings.ContainsAny(level, "+#$") || strings.ContainsFunc(level, unicode.IsControl) {
			return config.Invalid(key, `%s must be words with "/" between them, and without +, # or $, not %q`, key, topic)
		}
	}
	return nil
}
