// Command streamrec recognises actions in video and publishes them on NATS.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/simd"
)

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// commands holds a constructor for each subcommand. A command's file appends
// its own in init. RunE's cmd.Context() ends at Ctrl-C.
var commands []func() *cobra.Command

// usageError marks an error as the user's, for exit status 2. Errors in flags,
// arguments and pipelines need no marking.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C kills the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	var (
		level   slog.Level
		logJSON bool
		started bool
	)
	root := &cobra.Command{
		Use:   "streamrec",
		Short: "Recognise actions on cameras, and publish them on NATS",
		Example: `  streamrec run clip.mp4                          # look for fights in a file
  streamrec init lobby=rtsp://10.0.0.21/stream2   # write pipeline.yaml for a camera
  streamrec run                                   # run it, and serve the page
  streamrec watch                                 # print its events, from NATS
  streamrec train clips -o site.model             # learn your own actions`,
		Version:       programVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// cobra checks these only after this hook.
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			if name := os.Getenv("STREAMREC_SIMD"); name != "" {
				if err := simd.Use(name); err != nil {
					return fmt.Errorf("STREAMREC_SIMD: %w", err)
				}
			}
			started = true
			slog.SetDefault(newLogger(level, logJSON))
			return nil
		},
	}
	root.PersistentFlags().TextVar(&level, "log-level", slog.LevelInfo, "least `level` to log: debug, info, warn or error")
	root.PersistentFlags().BoolVar(&logJSON, "log-json", false, "log JSON lines")
	for _, command := range commands {
		root.AddCommand(command())
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if mistakes, ok := errors.AsType[config.Errors](err); ok {
		fmt.Fprintln(os.Stderr, mistakes)
		return exitUsage
	}
	if !started {
		fmt.Fprintf(os.Stderr, "streamrec: %s\n", strings.TrimSpace(err.Error()))
		if cmd.HasParent() {
			fmt.Fprintln(os.Stderr, "Usage:", cmd.UseLine())
		}
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, "streamrec:", line)
	}
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailed
}

func newLogger(level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
