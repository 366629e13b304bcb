package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSystemdHearsOfTheStartTheWatchdogAndAReload(t *testing.T) {
	// A socket's path is limited to about 100 bytes, which a temporary folder may exceed.
	t.Chdir(t.TempDir())
	systemd, err := net.ListenPacket("unixgram", "notify")
	if err != nil {
		t.Fatal(err)
	}
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", "notify")
	t.Setenv("WATCHDOG_USEC", "200000")
	t.Setenv("WATCHDOG_PID", "")
	next := func() string {
		t.Helper()
		_ = systemd.SetReadDeadline(time.Now().Add(time.Minute))
		message := make([]byte, 256)
		n, _, err := systemd.ReadFrom(message)
		if err != nil {
			t.Fatal(err)
		}
		return string(message[:n])
	}
	expect := func(got, want string) {
		t.Helper()
		if got != want {
			t.Fatalf("systemd heard %q, want %q", got, want)
		}
	}

	path := filepath.Join(t.TempDir(), "site.yaml")
	const site = "nats: {listen: 127.0.0.1:0}\nlisten: \"off\"\nstages: {brightness: , events: }\n"
	if err := os.WriteFile(path, []byte(site), 0o600); err != nil {
		t.Fatal(err)
	}
	run := startProcess(t, "run", "-c", path)
	expect(next(), "READY=1")
	const alive = "WATCHDOG=1\nSTATUS=0 of 0 cameras online"
	expect(next(), alive)
	expect(next(), alive)

	// A reload that fails must end too, or systemd would wait for it.
	if err := os.WriteFile(path, []byte("camras:\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run.signal(syscall.SIGHUP)
	run.await(run.stderr, `"running"`)
	heard := next()
	for began := time.Now(); strings.HasPrefix(heard, "WATCHDOG") && time.Since(began) < time.Minute; {
		heard = next()
	}
	expect(heard, "RELOADING=1")
	expect(next(), "READY=1")
	expect(next(), alive)
}
