package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/stream"
)

// watchQueue is how many messages may wait for a slow terminal.
const watchQueue = 8192

func init() { commands = append(commands, newWatchCommand) }

func newWatchCommand() *cobra.Command {
	var (
		url, camera, label string
		statuses           bool
		count              uint
		out                = printer{clock: true}
	)
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print detections from NATS",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := bus.Dial(config.URL(url), slog.Default())
			if err != nil {
				return err
			}
			defer conn.Close()
			subjects := []string{stream.DetectionsFilter(camera, label)}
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
			slog.Info("watching", "subjects", subjects)
			out.w = cmd.OutOrStdout()
			return printMessages(cmd.Context(), messages, &out, count)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&url, "nats", "", "the NATS server's `URL` (default: $NATS_URL, or that of a local \"streamrec run\")")
	flags.StringVar(&camera, "camera", "", "only the camera of this `name`")
	flags.StringVar(&label, "label", "", "only this `label`")
	flags.BoolVar(&statuses, "status", false, "print the cameras' statuses too")
	flags.UintVar(&count, "count", 0, "exit after this `number` of messages")
	flags.BoolVar(&out.json, "json", false, "print each message as it came, one to a line")
	return cmd
}

// errForeign marks a message that some other program put on our subjects.
var errForeign = errors.New("not a streamrec message")

func printMessages(ctx context.Context, messages <-chan *nats.Msg, out *printer, count uint) error {
	for printed := uint(0); count == 0 || printed < count; {
		select {
		case <-ctx.Done():
			return nil
		case m := <-messages:
			switch err := printMessage(m, out); {
			case errors.Is(err, errForeign):
				slog.Warn("skipping a message", "subject", m.Subject, "error", err)
			case err != nil:
				return err
			default:
				printed++
			}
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
