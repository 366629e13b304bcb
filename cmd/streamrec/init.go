package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/scaffold"
)

func init() { commands = append(commands, newInitCommand) }

func newInitCommand() *cobra.Command {
	var (
		path    string
		probe   bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "init [NAME=]URL...",
		Short: "Try some cameras, and write a pipeline for them",
		Long: `Connect to each RTSP or MJPEG camera, and write a commented pipeline for them.
NAME is the camera's name in events and subjects. Without it, a camera is named after its URL.

A URL with a login or a query goes into a file that only you can read, beside the pipeline.
With "-" for URL, they are read from standard input, one to a line, which keeps
passwords out of the shell's history and the list of processes.`,
		Example: "  streamrec init lobby=rtsp://10.0.0.21/stream2 yard=rtsp://10.0.0.22/stream2",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, urls []string) error {
			out, err := createNew(path, 0o644)
			if err != nil {
				return err
			}
			defer out.discard()
			if len(urls) == 1 && urls[0] == "-" {
				if term.IsTerminal(int(os.Stdin.Fd())) {
					cmd.PrintErrln("Type one camera to a line, as in lobby=rtsp://USER:PASSWORD@HOST/PATH, and then Ctrl-D.")
				}
				if urls, err = readLines(cmd.Context(), cmd.InOrStdin()); err != nil {
					return err
				}
			}
			cameras, err := scaffold.Cameras(urls)
			if err != nil {
				return usageError{err}
			}
			if probe {
				if err := scaffold.Probe(cmd.Context(), cameras, timeout); err != nil {
					return fmt.Errorf("%w\nnothing is written; --probe=false skips this test", err)
				}
			}
			if err := scaffold.Write(cameras, path, out.commit); err != nil {
				return err
			}
			var report strings.Builder
			for _, c := range cameras {
				fmt.Fprintf(&report, "%s: %s\n", printable(c.Name), c.Note)
			}
			next := "streamrec run"
			if path != localPipeline {
				next += " -c " + path
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%sWrote %s. Start it with: %s\n", &report, path, next)
			return err
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", localPipeline, "the new pipeline `file`")
	cmd.Flags().BoolVar(&probe, "probe", true, "write nothing unless every camera sends video")
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Second, "how long to wait for each camera")
	return cmd
}

// readLines returns the lines that are not blank. Ctrl-C leaves the read, which nothing can interrupt, to the exit.
func readLines(ctx context.Context, r io.Reader) (lines []string, err error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = config.ReadText("standard input", r)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err = <-done:
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, err
}
