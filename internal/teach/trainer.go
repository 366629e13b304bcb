package teach

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/internal/model"
)

// Command is the hidden subcommand of streamrec that calls Work on its last argument.
const Command = "retrain-job"

// niceness gives a job only the time that the cameras leave.
const niceness = 19

// ErrBusy means that a job is running already.
var ErrBusy = errors.New("a retraining is under way")

// Job is the state of the last retraining.
type Job struct {
	// State is idle, running, failed or ready.
	State string `json:"state"`
	Error string `json:"error,omitempty"`
	Progress
	// ID is that of Model, which was taught from the model whose id is Base.
	ID    string       `json:"model,omitempty"`
	Base  string       `json:"base,omitempty"`
	Model *model.Model `json:"-"`
}

// Trainer runs one job at a time. It does so in a child process, because the
// kernel can keep a process from slowing the cameras, but not a goroutine.
// The zero value is ready to use.
type Trainer struct {
	// control is held while a job is started or stopped.
	control sync.Mutex
	stop    context.CancelFunc
	running sync.WaitGroup

	mu  sync.Mutex
	job Job
}

// Job returns the present state.
func (t *Trainer) Job() Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job.State == "" {
		return Job{State: "idle"}
	}
	return t.job
}

func (t *Trainer) update(change func(*Job)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.job)
}

// Start teaches base every labelled clip, and compares the result with old.
func (t *Trainer) Start(ctx context.Context, a *archive.Archive, base, old *model.Model) error {
	t.control.Lock()
	defer t.control.Unlock()
	if t.Job().State == "running" {
		return ErrBusy
	}
	t.update(func(j *Job) { *j = Job{State: "running", Base: base.ID, Progress: Progress{Phase: "collecting clips"}} })
	ctx, stop := context.WithCancel(ctx)
	t.stop = stop
	t.running.Go(func() {
		defer stop()
		m, err := t.run(ctx, a, base, old)
		t.update(func(j *Job) {
			if err != nil {
				*j = Job{State: "failed", Error: err.Error()}
			} else {
				j.State, j.Model, j.ID = "ready", m, m.ID
			}
		})
	})
	return nil
}

// Discard stops a job that runs, and forgets the last.
func (t *Trainer) Discard() {
	t.control.Lock()
	defer t.control.Unlock()
	if t.stop != nil {
		t.stop()
	}
	t.running.Wait()
	t.update(func(j *Job) { *j = Job{} })
}

func (t *Trainer) run(ctx context.Context, a *archive.Archive, base, old *model.Model) (*model.Model, error) {
	dir, err := os.MkdirTemp("", "streamrec-retrain-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(base.Save(filepath.Join(dir, baseFile)), old.Save(filepath.Join(dir, oldFile)),
		WriteSet(ctx, a, func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }))
	if err != nil {
		return nil, err
	}
	if err := t.runChild(ctx, dir); err != nil {
		return nil, err
	}
	return model.Load(filepath.Join(dir, newFile))
}

func (t *Trainer) runChild(ctx context.Context, dir string) error {
	// Unlike the program's path, this still names it after an upgrade has replaced the file.
	cmd := exec.CommandContext(ctx, "/proc/self/exe", Command, "--log-level=error", dir)
	cmd.Args[0] = os.Args[0]
	var complaints bytes.Buffer
	cmd.Stderr, cmd.Env = &complaints, append(os.Environ(), "TMPDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	// Pdeathsig fires when the parent thread ends, so this one must outlast the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, niceness) // it fails only if the child has gone
	for lines := json.NewDecoder(stdout); ; {
		var p Progress
		if lines.Decode(&p) != nil {
			break
		}
		t.update(func(j *Job) { j.Progress = p })
	}
	if err := cmd.Wait(); err != nil {
		said := strings.NewReplacer(dir+"/", "", "streamrec: ", "").Replace(complaints.String())
		return fmt.Errorf("retraining failed (%w): %.1000s", err, strings.TrimSpace(said))
	}
	return nil
}
