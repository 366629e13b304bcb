package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/internal/model"
)

// version is set by the Makefile: go build -ldflags "-X main.version=v1.2.3".
var version string

func init() { commands = append(commands, newVersionCommand) }

// programVersion is the release's tag, or else what Go derives from the commit.
func programVersion() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(version, built, "(devel)")
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and those of the stored formats",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			starter, err := model.Starter()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "streamrec %s\n  built with:    %s %s/%s\n  model format:  %d, with features of version %d\n  event format:  %d\n  starter model: %s\n",
				programVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, model.Version, model.Features, eventlog.Format, starter.ID)
			return err
		},
	}
}
