package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/stream"
)

// unwatched is the state of a camera that a cluster knows, and for which no worker answers.
const unwatched stream.State = "unwatched"

func init() { commands = append(commands, newStatusCommand) }

// siteStatus is what "streamrec status --json" prints.
type siteStatus struct {
	*cluster.Census
	Cameras []stream.Status `json:"cameras"`
}

func newStatusCommand() *cobra.Command {
	var (
		server remote
		wait   time.Duration
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List workers, cameras and load",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := server.dial()
			if err != nil {
				return err
			}
			defer conn.Close()
			site, err := readStatus(cmd.Context(), conn, wait)
			if err != nil {
				return err
			}
			return printReport(cmd.OutOrStdout(), site, asJSON)
		},
	}
	server.addFlags(cmd)
	cmd.Flags().DurationVar(&wait, "wait", time.Second, "how long to listen for the cameras' states")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func readStatus(ctx context.Context, conn *nats.Conn, wait time.Duration) (*siteStatus, error) {
	js, _ := jetstream.New(conn) // only options can fail
	census, err := cluster.TakeCensus(ctx, js)
	if errors.Is(err, cluster.ErrNoCluster) {
		census = &cluster.Census{Workers: []cluster.Tally{}}
	} else if err != nil {
		return nil, fmt.Errorf("the cluster's JetStream does not answer: %w", err)
	}
	cameras := map[string]stream.Status{}
	for name, owner := range census.Cameras {
		cameras[name] = stream.Status{Camera: name, State: unwatched, Worker: owner.Worker, Epoch: owner.Epoch}
	}

	answers, err := conn.SubscribeSync(stream.StatusFilter(""))
	if err == nil {
		err = conn.Publish(stream.RollCallSubject, nil)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for m, err := answers.NextMsgWithContext(ctx); err == nil; m, err = answers.NextMsgWithContext(ctx) {
		var s stream.Status
		if json.Unmarshal(m.Data, &s) == nil && s.Camera != "" && (s.Epoch == 0 || s.Epoch >= cameras[s.Camera].Epoch) {
			cameras[s.Camera] = s
		}
	}
	site := &siteStatus{census, []stream.Status{}}
	for _, name := range slices.Sorted(maps.Keys(cameras)) {
		site.Cameras = append(site.Cameras, cameras[name])
	}
	return site, nil
}

func (s *siteStatus) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(s.Workers) > 0 {
		fmt.Fprintln(table, "WORKER\tCAPACITY\tCAMERAS\tLOAD\tMODEL\tSEEN")
		for _, w := range s.Workers {
			fmt.Fprintf(table, "%s\t%d\t%d\t%.0f%%\t%s\t%v ago", printable(w.Name), w.Capacity, w.Cameras, 100*w.Load, printable(w.Model),
				max(time.Since(w.Seen), 0).Round(time.Second))
			if w.Refusal != "" {
				fmt.Fprintf(table, ", refuses the pushed model: %s", printable(w.Refusal))
			}
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "CAMERA\tWORKER\tEPOCH\tMODEL\tSTATE")
	for _, c := range s.Cameras {
		state := string(c.State)
		if c.Cause != "" {
			state += ": " + c.Cause
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", printable(c.Camera), printable(cmp.Or(c.Worker, "-")), c.Epoch, printable(cmp.Or(c.Model, "-")), printable(state))
	}
	return table.Flush()
}
