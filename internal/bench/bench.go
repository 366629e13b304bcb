// Package bench measures what a video costs streamrec on this machine.
//
// Costs are user and system CPU time, child processes included, so they
// depend little on the number of cores. A busy machine still inflates them.
package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// run returns the median cost of running a command to its end, the given number of times.
func run(ctx context.Context, times int, command []string) (time.Duration, error) {
	costs := make([]time.Duration, times)
	for i := range costs {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%v: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
		}
		// The kernel adds in the children that the command waited for.
		costs[i] = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	slices.Sort(costs)
	return costs[times/2], nil
}

// decode returns the cost of reading the frames that a pipeline asks for, and
// doing nothing with them. Nothing else may run in this process meanwhile.
func decode(ctx context.Context, path string, p *graph.Pipeline) (time.Duration, error) {
	ignore := func(*stream.Frame) error { return nil }
	first, err := graph.NewSection[stream.Frame](p, graph.CameraName(path), ignore)
	if err != nil {
		return 0, err
	}
	before := spent()
	err = eachFrame(ctx, path, video.Options{Height: first.Want().Height, Rate: first.Want().Rate}, ignore)
	return spent() - before, errors.Join(err, first.Close())
}

func timeStages(ctx context.Context, p *graph.Pipeline) ([]Stage, error) {
	running, err := p.Start(ctx)
	if err != nil {
		return nil, err
	}
	err = running.Wait()
	var stages []Stage
	for _, name := range p.Names(graph.KindStage) {
		stages = append(stages, Stage{name, running.StageTime(name).Seconds()})
	}
	return stages, err
}

func eachFrame(ctx context.Context, path string, o video.Options, each func(*stream.Frame) error) error {
	r, err := video.Open(ctx, path, o)
	if err != nil {
		return err
	}
	defer r.Close()
	var f stream.Frame
	for {
		if err := r.Read(&f); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(&f); err != nil {
			return err
		}
	}
}

// spent is the CPU time of this process and of its children that have ended.
func spent() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only for an unknown who.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
