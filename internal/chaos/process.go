package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// process is a program that can be started again. Its children share its fate, as on a machine of their own.
type process struct {
	name, log string
	args      []string
	cmd       *exec.Cmd
}

func (p *process) start() error {
	out, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Stderr, cmd.SysProcAttr = out, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	return nil
}

func (p *process) signal(s syscall.Signal) error { return syscall.Kill(-p.cmd.Process.Pid, s) }

// kill fails if the process had died by itself.
func (p *process) kill() error {
	if p.cmd == nil {
		return nil
	}
	cmd, err := p.cmd, p.signal(syscall.SIGKILL)
	_, p.cmd = cmd.Wait(), nil
	if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		return fmt.Errorf("%s had ended by itself: %v", p.name, cmd.ProcessState)
	}
	return err
}

// stop leaves the exit status alone: on a starved machine, a run abandons the stages that overstay.
func (p *process) stop() error {
	cmd := p.cmd
	overdue := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	err := cmd.Process.Signal(syscall.SIGTERM)
	if _, p.cmd = cmd.Wait(), nil; !overdue.Stop() {
		return fmt.Errorf("%s did not stop", p.name)
	}
	return err
}

// serveNode is nats-server, in the version that streamrec is built with.
func serveNode(path string) error {
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	return errors.New("the server has stopped")
}
