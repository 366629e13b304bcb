package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
)

// remote is the NATS server of a command that talks to running pipelines.
type remote struct{ url, pipeline string }

func (r *remote) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.url, "nats", "", "the NATS server's `URL` (default: $NATS_URL, or that of a local \"streamrec run\")")
	cmd.Flags().StringVarP(&r.pipeline, "config", "c", "", "take the server and its credentials from this pipeline `file`")
}

func (r *remote) dial() (*nats.Conn, error) {
	var settings config.NATS
	if r.pipeline != "" {
		text, err := config.ReadFile(r.pipeline)
		if err != nil {
			return nil, usageError{err}
		}
		var errs config.Errors
		file := config.Parse(r.pipeline, text, &errs)
		if err := errs.Err(); err != nil {
			return nil, err
		}
		if settings = file.Site.NATS; settings.URL == "" {
			// The embedded server's own certificate is the one to trust.
			settings.TLS = config.NATSTLS{CA: file.Site.Access.Cert}
		}
	}
	settings.URL = cmp.Or(config.URL(r.url), settings.URL)
	conn, err := bus.DialWith(settings, slog.Default())
	if errors.Is(err, nats.ErrNoServers) {
		err = fmt.Errorf("%w\nstart \"streamrec run\" first, or name its server with --nats or -c", err)
	}
	return conn, err
}
