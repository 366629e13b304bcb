// Package cv is the client of streamrec-cv, the one program that links OpenCV.
//
// OpenCV lives in a child process because its exceptions abort and its reads
// can block for ever. Here, both become errors. Each helper computes on one
// thread; start several to use more cores.
package cv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Program is the helper's file name.
const Program = "streamrec-cv"

// ErrNotFound means that the helper is not installed.
var ErrNotFound = errors.New(Program + " is neither beside this program nor on the PATH; `make build` builds it")

// Helper is a running streamrec-cv. It ends when it is closed or this process dies.
// Once a call has been cancelled or the helper has crashed, all calls fail.
type Helper struct {
	cmd    *exec.Cmd
	client *rpc.Client
	exited chan struct{}
	stderr tail
}

// Find returns the helper's path.
func Find() (string, error) {
	candidates := []string{Program}
	if self, err := os.Executable(); err == nil {
		candidates = []string{filepath.Join(filepath.Dir(self), Program), Program}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Start starts a helper, which the caller must close.
func Start() (*Helper, error) {
	path, err := Find()
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	// A pipe that holds a whole flow field saves switching between the processes. A small one works too.
	_, _ = unix.FcntlInt(theirReplies.Fd(), unix.F_SETPIPE_SZ, 1<<20)

	h := &Helper{cmd: exec.Command(path), exited: make(chan struct{})}
	h.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	// By default glibc hands OpenCV's scratch memory back after each call, and faulting it in again is slow.
	h.cmd.Env = append(os.Environ(), "MALLOC_TOP_PAD_=67108864", "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=134217728")
	h.cmd.Stderr = &h.stderr
	// In a group of its own, the helper leaves Ctrl-C to us.
	h.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	conn := pipes{replies, requests}
	if err := h.cmd.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	h.client = rpc.NewClient(conn)
	go func() {
		defer close(h.exited)
		_ = h.cmd.Wait() // call reports the state.
	}()
	return h, nil
}

// Close ends the helper and waits for it.
func (h *Helper) Close() {
	h.kill()
	_ = h.client.Close()
	<-h.exited
}

func (h *Helper) kill() { _ = h.cmd.Process.Kill() }

func (h *Helper) call(ctx context.Context, method string, request, reply any) error {
	// Only death interrupts a call into OpenCV.
	defer context.AfterFunc(ctx, h.kill)()
	err := h.client.Call(Service+"."+method, request, reply)
	if refusal, ok := errors.AsType[rpc.ServerError](err); ok && strings.HasPrefix(string(refusal), "rpc: can't find") {
		return fmt.Errorf("%s is from another release than this program; install both from one build", h.cmd.Path)
	} else if ok || err == nil {
		return err
	}
	h.kill()
	<-h.exited
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s stopped (%v): %s", Program, h.cmd.ProcessState, h.stderr.reason())
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }

// tail keeps the end of the helper's standard error, with room for a stack dump after the cause.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const size = 64 << 10
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-size, 0):]
	return len(p), nil
}

// reason is the message of an uncaught C++ exception, or else the last line.
func (t *tail) reason() string {
	text := strings.TrimSpace(string(*t))
	if _, exception, ok := strings.Cut(text, "what():"); ok {
		message, _, _ := strings.Cut(exception, "\n")
		return strings.TrimSpace(message)
	}
	if text == "" {
		return "it gave no reason"
	}
	return text[strings.LastIndexByte(text, '\n')+1:]
}
