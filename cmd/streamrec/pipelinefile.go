package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// localPipeline is the file that commands look for in the working directory.
const localPipeline = "pipeline.yaml"

// findLocalPipeline returns the empty path, that of the built-in pipeline, if there is none.
func findLocalPipeline() string {
	if _, err := os.Lstat(localPipeline); err != nil {
		return ""
	}
	return localPipeline
}

func isPipelineName(input string) bool {
	extension := strings.ToLower(filepath.Ext(input))
	return (extension == ".yaml" || extension == ".yml") && !strings.Contains(input, "://")
}

// takePipeline gives cmd an optional FILE, which may also come after -c as it does for run.
// It sets path before cmd runs.
func takePipeline(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "config", "c", "", "another way to name the pipeline `file`")
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 0 && *path != "":
			return errors.New("name the pipeline as FILE or with -c, and not both")
		case len(args) > 0:
			*path = args[0]
		case *path == "":
			*path = findLocalPipeline()
		}
		return nil
	})
}
