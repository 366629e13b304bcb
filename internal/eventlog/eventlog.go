// Package eventlog is the JetStream stream of stored events.
//
// The stream listens on the public subjects, so one publish serves it and plain
// subscribers alike. A stored message is the event's public JSON.
package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/stream"
)

const (
	// Name is the stream's.
	Name = "STREAMREC_EVENTS"
	// Format is the version of a stored event. A new field does not change it.
	Format = 1
	// FormatHeader carries Format.
	FormatHeader = "Streamrec-Format"

	// DefaultAge bounds a new stream where the pipeline does not.
	DefaultAge = 90 * 24 * time.Hour
	// DefaultMiB does so too.
	DefaultMiB = 512
	// DuplicateWindow is how long the server remembers message ids, unless
	// events are kept for less than that.
	DuplicateWindow = 30 * time.Minute
)

// Ensure creates the stream. Of one that exists it changes only the limits that
// settings give, so that a process with default settings never deletes what
// another was told to keep.
func Ensure(ctx context.Context, js jetstream.JetStream, settings config.NATS) (jetstream.Stream, error) {
	limit := func(c jetstream.StreamConfig) jetstream.StreamConfig {
		c.MaxAge = cmp.Or(settings.Keep.Age, c.MaxAge)
		c.MaxBytes = cmp.Or(int64(settings.Keep.MiB)<<20, c.MaxBytes)
		c.Replicas = cmp.Or(settings.Replicas, c.Replicas)
		if c.MaxAge > 0 {
			c.Duplicates = min(c.Duplicates, c.MaxAge)
		}
		return c
	}
	s, err := js.Stream(ctx, Name)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		s, err = bus.Replicated(settings.Replicas, func(replicas int) (jetstream.Stream, error) {
			return js.CreateStream(ctx, limit(jetstream.StreamConfig{
				Name: Name, Description: "Actions that streamrec detected", Subjects: []string{stream.DetectionsPrefix + ">"},
				MaxAge: DefaultAge, MaxBytes: DefaultMiB << 20, Duplicates: DuplicateWindow, Replicas: replicas,
			}))
		})
	case err == nil:
		was := s.CachedInfo().Config
		if is := limit(was); is.MaxAge != was.MaxAge || is.MaxBytes != was.MaxBytes || is.Replicas != was.Replicas {
			s, err = js.UpdateStream(ctx, is)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", Name, err)
	}
	return s, nil
}

// Message is an event as it is published.
func Message(e *stream.Event) (*nats.Msg, error) {
	data, err := json.Marshal(e)
	header := nats.Header{jetstream.MsgIDHeader: {e.MessageID()}, FormatHeader: {strconv.Itoa(Format)}}
	return &nats.Msg{Subject: e.Subject(), Header: header, Data: data}, err
}
