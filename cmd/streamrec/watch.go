package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

// watchQueue is how many messages may wait for a slow terminal.
const watchQueue = 8192

func init() { commands = append(commands, newWatchCommand) }

func newWatchCommand() *cobra.Command {
	var (
		server               remote
		camera, label, since string
		statuses             bool
		count                uint
		out                  = printer{clock: true}
	)
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print detections from NATS",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			from, err := parseSince(since)
			if err != nil {
				return usageError{err}
			}
			conn, err := server.dial()
			if err != nil {
				return err
			}
			defer conn.Close()
			var subjects []string
			if since == "" {
				subjects = append(subjects, stream.DetectionsFilter(camera, label))
			}
			if statuses {
				subjects = append(subjects, stream.StatusFilter(camera))
			}
			messages := make(chan *nats.Msg, watchQueue)
			for _, subject := range subjects {
				if _, err := conn.ChanSubscribe(subject, messages); err != nil {
					return err
				}
			}
			if err := conn.Flush(); err != nil {
				return err
			}
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			group, ctx := errgroup.WithContext(ctx)
			stored := make(chan *eventlog.Stored)
			if since != "" {
				subjects = append(subjects, stream.DetectionsFilter(camera, label))
				group.Go(func() error {
					return follow(ctx, conn, eventlog.Query{Camera: camera, Label: label, Since: from}, stored)
				})
			}
			slog.Info("watching", "subjects", subjects)
			out.w = cmd.OutOrStdout()
			err = printMessages(ctx, messages, stored, &out, count)
			stop()
			return errors.Join(err, group.Wait())
		},
	}
	flags := cmd.Flags()
	server.addFlags(cmd)
	flags.StringVar(&since, "since", "", "start with the events stored since this `time`: 90m, 7d, 2027-01-02 or 2027-01-02T09:00:00Z")
	flags.StringVar(&camera, "camera", "", "only the camera of this `name`")
	flags.StringVar(&label, "label", "", "only this `label`")
	flags.BoolVar(&statuses, "status", false, "print the cameras' statuses too")
	flags.UintVar(&count, "count", 0, "exit after this `number` of messages")
	flags.BoolVar(&out.json, "json", false, "print each message as it came, one to a line")
	return cmd
}

// parseSince reads a time, in this machine's zone unless it names one, or how long ago that was.
func parseSince(text string) (time.Time, error) {
	if ago, err := time.ParseDuration(text); text == "" || err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 14); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is neither a length such as 90m or 7d, nor a time such as 2027-01-02 or 2027-01-02T09:00:00Z", text)
}

func follow(ctx context.Context, conn *nats.Conn, q eventlog.Query, stored chan<- *eventlog.Stored) error {
	err := eventlog.Follow(ctx, conn, q, func(s *eventlog.Stored) error {
		select {
		case stored <- s:
		case <-ctx.Done():
		}
		return nil
	})
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("--since: the server has no stored events; it needs JetStream, and a \"streamrec run\" that has used it (%w)", err)
	}
	return err
}

// errForeign marks a message that some other program put on our subjects.
var errForeign = errors.New("not a streamrec message")

func printMessages(ctx context.Context, live <-chan *nats.Msg, stored <-chan *eventlog.Stored, out *printer, count uint) error {
	for printed := uint(0); count == 0 || printed < count; {
		var m *nats.Msg
		select {
		case <-ctx.Done():
			return nil
		case m = <-live:
			out.at = time.Now()
		case s := <-stored:
			m, out.at = &nats.Msg{Subject: s.Event.Subject(), Data: s.JSON}, s.Time
		}
		switch err := printMessage(m, out); {
		case errors.Is(err, errForeign):
			slog.Warn("skipping a message", "subject", m.Subject, "error", err)
		case err != nil:
			return err
		default:
			printed++
		}
	}
	return nil
}

func printMessage(m *nats.Msg, out *printer) error {
	var (
		event  stream.Event
		status stream.Status
	)
	value, show := any(&event), func() error { return out.event(&event) }
	if strings.HasPrefix(m.Subject, stream.StatusPrefix) {
		value, show = &status, func() error { return out.status(&status) }
	}
	if json.Unmarshal(m.Data, value) != nil || event.Camera+status.Camera == "" {
		return errForeign
	}
	if out.json {
		// The raw message keeps the fields that a newer streamrec adds.
		return json.NewEncoder(out.w).Encode(json.RawMessage(m.Data))
	}
	return show()
}
