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

// descriptors are the files that a child gets. Any may be nil, and without an error output it keeps its complaints.
type descriptors struct {
	stdin, stdout, stderr *os.File
	extra                 []*os.File
}

// add hands over a further file, and returns its number in the child.
func (d *descriptors) add(file *os.File) int {
	d.extra = append(d.extra, file)
	return syscall.Stderr + len(d.extra)
}

// startChild runs ffmpeg until it exits, ctx ends or this process dies.
func startChild(ctx context.Context, args []string, files descriptors) (*child, error) {
	ctx, kill := context.WithCancel(ctx)
	c := &child{kill: kill, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, "ffmpeg", args...)
	cmd.Stderr, cmd.ExtraFiles = &c.complaints, files.extra
	// A nil file in an interface would close the descriptor.
	if files.stdin != nil {
		cmd.Stdin = files.stdin
	}
	if files.stdout != nil {
		cmd.Stdout = files.stdout
	}
	if files.stderr != nil {
		cmd.Stderr = files.stderr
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
