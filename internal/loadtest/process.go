package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// process is a running "streamrec run".
type process struct {
	cmd               *exec.Cmd
	natsURL, httpAddr string
	exited            chan struct{}
	// logged counts the lines of its log. It may be read once it has exited.
	logged int
}

// startProcess returns once streamrec serves. It calls exited when that has gone, for whatever reason.
func startProcess(ctx context.Context, binary string, args []string, exited func(error)) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, binary, append(args, "--log-json")...), exited: make(chan struct{})}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.cmd.Cancel, p.cmd.WaitDelay = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	log, err := p.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	serving := make(chan struct{})
	go func() {
		defer close(p.exited)
		var last []string
		for lines := bufio.NewScanner(log); lines.Scan(); p.logged++ {
			last = append(last[max(0, len(last)-20):], lines.Text())
			var line struct{ Msg, NATS, HTTP string }
			if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "running" {
				p.natsURL, p.httpAddr = line.NATS, line.HTTP
				close(serving)
			}
		}
		_ = p.cmd.Wait() // its state says more
		exited(fmt.Errorf("streamrec ended with %v, after:\n%s", p.cmd.ProcessState, strings.Join(last, "\n")))
	}()
	select {
	case <-serving:
		return p, nil
	case <-p.exited:
		return nil, context.Cause(ctx)
	}
}
