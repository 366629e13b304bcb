package video

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// ErrNoFFmpeg means that the decoder is not installed.
var ErrNoFFmpeg = errors.New("ffmpeg is not on the PATH; install it, on Debian with `apt install ffmpeg`")

// child is a running ffmpeg.
type child struct {
	pid        int
	kill       context.CancelFunc
	exited     chan struct{}
	err        error // valid once exited is closed
	complaints complaints
}

// firstExtra is the first descriptor after standard input, output and error.
const firstExtra = 3

// noStandardFiles starts the files of a child that has only extra ones.
func noStandardFiles() []*os.File { return make([]*os.File, firstExtra) }

// startChild runs ffmpeg until it exits, ctx ends or this process dies. The files become its descriptors.
// A standard one may be nil or left out, and without its own error output it keeps its complaints.
func startChild(ctx context.Context, args []string, files ...*os.File) (*child, error) {
	ctx, kill := context.WithCancel(ctx)
	c := &child{kill: kill, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, "ffmpeg", args...)
	cmd.Stderr = &c.complaints
	for descriptor, file := range files {
		switch {
		case descriptor >= firstExtra:
			cmd.ExtraFiles = append(cmd.ExtraFiles, file)
		case file == nil:
		case descriptor == 0:
			cmd.Stdin = file
		case descriptor == 1:
			cmd.Stdout = file
		default:
			cmd.Stderr = file
		}
	}
	// In a group of its own, the child leaves Ctrl-C to us.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

	started := make(chan error)
	go func() {
		defer close(c.exited)
		defer kill()
		// Pdeathsig fires when the parent thread ends, so this one must outlast the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if err == nil {
			c.pid = cmd.Process.Pid
		}
		started <- err
		if err == nil {
			c.err = cmd.Wait()
		}
	}()
	switch err := <-started; {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoFFmpeg
	case err != nil:
		return nil, fmt.Errorf("starting ffmpeg: %w", err)
	}
	return c, nil
}

func (c *child) wait() error {
	<-c.exited
	return c.err
}
