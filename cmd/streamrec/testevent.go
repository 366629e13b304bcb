package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func init() { commands = append(commands, newTestEventCommand) }

func newTestEventCommand() *cobra.Command {
	var (
		server  remote
		request graph.TestRequest
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "test-event",
		Short: "Make a running pipeline send an event marked as a test",
		Long: `Make a running pipeline send an event with "test": true to all of its sinks,
and wait until its start and its end have come back over NATS.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := server.dial()
			if err != nil {
				return err
			}
			defer conn.Close()
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			return sendTestEvent(ctx, conn, request, cmd.OutOrStdout())
		},
	}
	server.addFlags(cmd)
	cmd.Flags().StringVar(&request.Camera, "camera", "test", "the event's camera `name`")
	cmd.Flags().StringVar(&request.Label, "label", "test", "the event's `label`")
	cmd.Flags().DurationVar(&timeout, "timeout", 10*time.Second, "how long to wait")
	return cmd
}

func sendTestEvent(ctx context.Context, conn *nats.Conn, request graph.TestRequest, w io.Writer) error {
	events, err := conn.SubscribeSync(stream.DetectionsFilter(request.Camera, request.Label))
	if err != nil {
		return err
	}
	text, _ := json.Marshal(request) // strings cannot fail
	began := time.Now()
	reply, err := conn.RequestWithContext(ctx, stream.TestSubject, text)
	var answer graph.TestAnswer
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	if err != nil {
		return fmt.Errorf("no pipeline answers on %s; is \"streamrec run\" running? (%w)", stream.TestSubject, err)
	} else if answer.Error != "" {
		return errors.New(answer.Error)
	}
	sinks := printable(strings.Join(answer.Sinks, ", "))
	for {
		m, err := events.NextMsgWithContext(ctx)
		if err != nil {
			return fmt.Errorf("event %s went to the sinks [%s], but did not come back over NATS: %w", answer.ID, sinks, err)
		}
		var e stream.Event
		if json.Unmarshal(m.Data, &e) == nil && e.ID == answer.ID && e.Type == stream.EventEnd {
			_, err := fmt.Fprintf(w, "event %s went to the sinks [%s], and came back on %s after %v\n",
				e.ID, sinks, m.Subject, time.Since(began).Round(time.Millisecond))
			return err
		}
	}
}
