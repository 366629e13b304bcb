package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/annotate"
)

// runAnnotated is run --annotate.
func runAnnotated(ctx context.Context, p *graph.Pipeline, inputs []string, path string) error {
	if len(inputs) != 1 || p.Live() {
		return usageError{errors.New("--annotate needs one INPUT, a video file")}
	}
	if info, err := os.Stat(inputs[0]); err == nil && !info.Mode().IsRegular() {
		return usageError{fmt.Errorf("%s: --annotate needs a file that it can read twice", inputs[0])}
	}
	if !strings.EqualFold(filepath.Ext(path), ".mp4") {
		return usageError{fmt.Errorf("%s: --annotate writes MP4, so the name must end in .mp4", path)}
	}
	out, err := createNew(path, 0o644)
	if err != nil {
		return err
	}
	defer out.discard()
	a, err := annotate.New(ctx, p, inputs[0], out.File)
	if err != nil {
		return err
	}
	defer a.Close()
	if err = runFiles(ctx, p); err != nil && ctx.Err() == nil {
		return err
	}
	if ctx.Err() == nil {
		err = a.Finish()
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: not written: the run was stopped", path)
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := out.commit(""); err != nil {
		return err
	}
	slog.Info("annotated", "file", path)
	return nil
}
