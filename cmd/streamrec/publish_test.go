package main

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/stream"
)

func TestPublishedRawFramesScoreExactlyAsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	if err := synthetic.Clip("fight", 1).WriteVideo(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	// windows runs a pipeline until it ends by itself, or until meanwhile has returned.
	windows := func(text string, inputs []string, meanwhile func(*graph.Running)) (lines []string, groups int) {
		p, err := streamrec.Parse(text, graph.Options{Inputs: inputs, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		graph.Tap(p, func(s *stream.Scores) error {
			lines, groups = append(lines, fmt.Sprint(s.Camera, s.Start, s.Offset, s.Groups)), groups+len(s.Groups)
			return nil
		})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		r, err := p.Start(ctx)
		if err != nil {
			t.Fatal(err)
		}
		if meanwhile != nil {
			meanwhile(r)
			stop()
		}
		if err := r.Wait(); err != nil {
			t.Fatal(err)
		}
		return lines, groups
	}

	want, groups := windows("", []string{path}, nil)
	got, _ := windows("listen: off\nnats: {listen: '127.0.0.1:0'}", nil, func(r *graph.Running) {
		cmd := newPublishCommand()
		cmd.SetArgs([]string{"--nats", r.NATSURL, "--raw", "--fast", path})
		if err := cmd.ExecuteContext(t.Context()); err != nil {
			t.Error(err)
		}
	})
	if groups == 0 || !slices.Equal(got, want) {
		t.Errorf("over NATS:\n%q\nfrom the file:\n%q", got, want)
	}
}
