package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/annotate"
	"github.com/streamrec/streamrec/internal/web"
	"github.com/streamrec/streamrec/stream"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand() *cobra.Command {
	var (
		path      string
		options   = graph.Options{Keep: true}
		out       printer
		windows   bool
		annotated string
	)
	cmd := &cobra.Command{
		Use:   "run [INPUT...]",
		Short: "Recognise actions in files, cameras or frames from NATS",
		Long: `Run a pipeline and print its events. An INPUT is a video file or a camera's URL;
inputs replace the pipeline's sources.

Without -c, the pipeline is ./pipeline.yaml if there is one and no INPUT is given.
Otherwise it is the built-in one, which with no INPUT takes its frames from NATS.
With live sources, SIGHUP reloads the pipeline and its models.`,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if options.Inputs = inputs; path == "" && len(inputs) == 0 {
				path = findLocalPipeline()
			}
			if path == "" && len(inputs) == 1 && isPipelineName(inputs[0]) {
				return usageError{fmt.Errorf("an INPUT is a video or a camera; for a pipeline, write: streamrec run -c %s", inputs[0])}
			}
			if annotated != "" {
				options.Preset = annotate.Preset
			}
			options.Attach = web.Attach
			load := func() (*graph.Pipeline, error) { return streamrec.Load(path, options) }
			p, err := load()
			if err != nil {
				return err
			}
			out.w, out.clock = cmd.OutOrStdout(), p.Live()
			graph.Tap(p, out.event)
			if windows {
				graph.Tap(p, out.window)
			}
			if annotated != "" {
				return runAnnotated(cmd.Context(), p, inputs, annotated)
			}
			if p.Live() {
				return runLive(cmd.Context(), p, load)
			}
			return runFiles(cmd.Context(), p)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&path, "config", "c", "", "the pipeline `file`")
	flags.StringVar(&options.ModelPath, "model", "", "the model `file` for every camera (default: the pipeline's, or the starter model)")
	flags.StringVar((*string)(&options.NATS), "nats", "", "an external NATS server's `URL` (default: an embedded server, with live sources)")
	flags.StringVar(&options.Listen, "listen", "", "the `address` of the page, /healthz and /metrics, or off (default: 127.0.0.1:8420, with live sources)")
	flags.StringVar(&options.DataDir, "data-dir", "", "the `folder` where events are kept (default: ~/.local/state/streamrec, with live sources)")
	flags.StringVar(&options.Worker, "worker", "", "this process's `name` in a cluster (default: the machine's)")
	flags.BoolVar(&out.json, "json", false, "print one JSON object to a line")
	flags.BoolVar(&windows, "windows", false, "print the scores of every window too")
	flags.StringVar(&annotated, "annotate", "", "write the one INPUT file with its tracks, boxes and labels to this new MP4 `file`")
	return cmd
}

func runFiles(ctx context.Context, p *graph.Pipeline) error {
	var events int
	graph.Tap(p, func(e *stream.Event) error {
		if e.Type == stream.EventStart {
			events++
		}
		return nil
	})
	if err := p.Run(ctx); err != nil {
		return err
	}
	if ctx.Err() == nil {
		slog.Info("done", "inputs", len(p.Names(graph.KindSource)), "events", events)
	}
	return nil
}

func runLive(ctx context.Context, p *graph.Pipeline, load func() (*graph.Pipeline, error)) error {
	// Most of the heap is pixels, which cost the collector nothing to mark. By
	// default, the garbage of reconnects would be let grow as large again.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	r, err := p.Start(ctx)
	if err != nil {
		return err
	}
	slog.Info("running", "sources", len(p.Names(graph.KindSource)), "sinks", strings.Join(p.Names(graph.KindSink), ","),
		"nats", r.NATSURL, "subjects", stream.DetectionsFilter("", ""), "data", r.DataDir, "http", r.HTTPAddr, "page", r.PageURL())
	notifySystemd(daemon.SdNotifyReady)
	watchdog := watchdogTicks()
	for {
		select {
		case <-r.Done():
			return r.Wait()
		case <-watchdog:
			feedWatchdog(r)
			continue
		case <-hangups:
		}
		notifySystemd(daemon.SdNotifyReloading)
		next, err := load()
		if err == nil {
			err = r.Reload(next)
		}
		if err != nil {
			slog.Error("not reloaded; the old pipeline goes on", "error", err)
		} else {
			slog.Info("reloaded", "sources", len(next.Names(graph.KindSource)))
		}
		notifySystemd(daemon.SdNotifyReady)
	}
}
