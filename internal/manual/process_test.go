package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// patience bounds a command. It is far beyond what any takes, since other tests may fill the machine.
const patience = 5 * time.Minute

// process is one line of shell.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	// err is set once it has exited.
	err error
}

func (s *shell) start(line string) *process {
	log, err := os.Create(filepath.Join(s.t.TempDir(), "output"))
	must(s.t, err)
	defer log.Close()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	// For a simple command, bash makes way for the program, which then gets the signals.
	p := &process{cmd: exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", line), log: log.Name(), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.dir, s.environment(), log, log
	s.t.Cleanup(cancel)
	must(s.t, p.cmd.Start())
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	s.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log) // what is not there matches nothing
	return string(text)
}

func (p *process) failure(what string) error {
	return fmt.Errorf("%s: %s (%v):\n%s", p.cmd.Args[len(p.cmd.Args)-1], what, p.cmd.ProcessState, p.output())
}

// await returns the submatches of a pattern, once the output has it.
func (p *process) await(pattern string) ([]string, error) {
	want := regexp.MustCompile(pattern)
	for over := false; !over; {
		select {
		case <-p.exited:
			over = true
		case <-time.After(20 * time.Millisecond):
		}
		if m := want.FindStringSubmatch(p.output()); m != nil {
			return m, nil
		}
	}
	return nil, p.failure("never printed " + pattern)
}

// finish waits for success, and for output that matches.
func (p *process) finish(pattern string) error {
	if <-p.exited; p.err != nil {
		return p.failure("failed")
	}
	_, err := p.await(pattern)
	return err
}

// interrupt presses Ctrl-C. It leaves the exit status to cmd/streamrec's
// tests, since a run on a full machine may give up on its stages.
func (p *process) interrupt() error {
	err := p.cmd.Process.Signal(os.Interrupt)
	if <-p.exited; err != nil {
		return p.failure("ended by itself")
	} else if !p.cmd.ProcessState.Exited() {
		return p.failure("had to be killed")
	}
	return nil
}
