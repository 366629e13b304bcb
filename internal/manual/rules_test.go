package manual

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// args matches a command's arguments, and no further command.
const args = "(?: [^;&|<>$`()]*)?"

// A rule tries the commands that match it. m holds the command and the pattern's submatches.
type rule struct {
	pattern string
	try     func(s *shell, m []string) error
}

// try gives a command to the first rule that matches all of it.
func (s *shell) try(command string) error {
	for _, r := range slices.Concat(run, standIns) {
		if m := regexp.MustCompile("^(?:" + r.pattern + ")$").FindStringSubmatch(command); m != nil {
			return r.try(s, m)
		}
	}
	return errors.New("this command is neither run nor accounted for: give it a rule in rules_test.go")
}

const streamrec = `(?:bin/)?streamrec `

// prints runs a command, whose output must match.
func prints(pattern string) func(*shell, []string) error {
	return func(s *shell, m []string) error { return s.run(m[0], pattern) }
}

// asks is prints for a command that talks to a running pipeline.
func asks(pattern string) func(*shell, []string) error {
	return func(s *shell, m []string) error {
		if err := s.needSite(); err != nil {
			return err
		}
		return s.run(m[0], pattern)
	}
}

// run holds the commands that the test runs.
var run = []rule{
	{`(` + streamrec + `run` + args + `)&?`, func(s *shell, m []string) error {
		if strings.Contains(m[1], ".mp4") && !strings.Contains(m[1], "://") {
			return s.run(m[1], `msg=done inputs=[1-9]`)
		}
		return s.serve(m[1])
	}},
	{streamrec + `watch` + args + ` --count` + args, asks(`  (start|update|end) `)},
	{streamrec + `watch` + args, func(s *shell, m []string) error { return s.watch(m[0]) }},
	{streamrec + `test-event` + args, asks(`came back on streamrec\.detections\.`)},
	{streamrec + `publish` + args, asks(`msg=published .* frames=[1-9]`)},
	{streamrec + `status` + args, asks(`CAMERA +WORKER`)},
	{streamrec + `model` + args, asks(`uses model \w+`)},
	{streamrec + `init` + args, prints(`h264, about \d+ frames a second`)},
	{streamrec + `check` + args, prints(`: ok\n`)},
	{streamrec + `train` + args, prints(`model \w+, from \d+ clips`)},
	{streamrec + `eval` + args, prints(`(?s)(accuracy|precision|recall).*\d`)},
	{streamrec + `calibrate` + args, prints(`threshold`)},
	{streamrec + `bench` + args, prints(`as fast as`)},
	{streamrec + `(?:list|graph|version)` + args, prints(`\w`)},

	{`(?:mkdir|mv|tar)` + args + `|\(umask 077 && tar` + args + `\)`, prints(``)},
	{`for name in [A-Z_ ]+; do echo "\$name=\$\(openssl rand -hex 16\)"; done > \.env`, prints(``)},
	{`cd (\w+)`, func(s *shell, m []string) error {
		s.dir = filepath.Join(s.dir, m[1])
		_, err := os.Stat(filepath.Join(repo, m[1]))
		return cmp.Or(err, os.MkdirAll(s.dir, 0o700))
	}},
	{`export PATH="[\w$/:]+"`, func(s *shell, m []string) error {
		return s.start("PATH=; " + m[0] + "; streamrec version").finish(`^streamrec `)
	}},
	// The test's own run plays the service, so that a backup is made of a real data folder, and must open again.
	{`systemctl stop streamrec`, func(s *shell, _ []string) error { return cmp.Or(isPackaged(), s.needSite(), s.stop()) }},
	{`systemctl start streamrec`, func(s *shell, _ []string) error {
		if _, err := os.Stat(s.home + dataFolder + "/outbox.db"); err != nil {
			return err
		}
		return s.needSite()
	}},
}

func isPackaged() error {
	return holds("packaging/nfpm.yaml", "src: packaging/streamrec.service, dst: /lib/systemd/system/streamrec.service")
}

// standIns holds the commands that need root, Docker or minutes. Each names what does run it, and checks what it can.
var standIns = []rule{
	// .ci/run runs these. "make test" makes build.
	{`make (demo|test|accuracy|chaos)`, func(s *shell, m []string) error { return cmp.Or(s.dryRun(m[0]), holds(".ci/run", m[0])) }},
	{`make build`, func(s *shell, m []string) error { return s.dryRun(m[0]) }},

	// scripts/test-install, as root, installs and uses the package.
	{`make package`, func(s *shell, m []string) error { return s.dryRun(m[0]) }},
	{`sudo apt install \./(\S+)`, func(_ *shell, m []string) error { return holds("scripts/test-install", m[1]) }},
	{`sudo env "PATH=\$PATH" (scripts/[\w-]+)`, func(s *shell, m []string) error {
		_, err := inRepo(s.t.Context(), fmt.Sprintf("test -x %s && bash -n %[1]s", m[1]))
		return err
	}},

	// No test runs the rest.
	{`make starter STREAMREC_DATA=\w+`, func(s *shell, m []string) error { return s.dryRun(m[0]) }},
	{`make load-\w+(?: \w+=\w+| ARGS="[\w .-]*")*`, func(s *shell, m []string) error {
		recipe, err := inRepo(s.t.Context(), "make -n --no-print-directory"+strings.TrimPrefix(m[0], "make"))
		if _, arguments, _ := strings.Cut(recipe, "\nbin/loadtest "); err == nil {
			_, err = inRepo(s.t.Context(), "loadtest "+strings.TrimSpace(arguments)+" --help")
		}
		return err
	}},
	{`go test -run (?:-|'\^\$') -bench (\.|\w+)( -tags \w+)? (\./[\w/]+)`, func(s *shell, m []string) error {
		_, err := inRepo(s.t.Context(), fmt.Sprintf(`grep -q '^func Benchmark%s' $(go list%s -f '{{range .TestGoFiles}}%s/{{.}} {{end}}{{range .XTestGoFiles}}%[3]s/{{.}} {{end}}' %[3]s)`, m[1], m[2], m[3]))
		return err
	}},
	{`sudoedit (\S+)`, func(_ *shell, m []string) error { return holds("packaging/nfpm.yaml", "dst: "+m[1]+",") }},
	{`sudo systemctl enable --now streamrec|journalctl -u streamrec -f`, func(*shell, []string) error {
		return cmp.Or(isPackaged(), holds("packaging/streamrec.service", "WantedBy="))
	}},
	{`docker build -t streamrec \.`, func(*shell, []string) error { return holds("Dockerfile", "RUN make package") }},
	{`docker run --network host -v streamrec:(\S+) -v "\S+:(\S+):ro" streamrec`, func(_ *shell, m []string) error {
		return holds("Dockerfile", "VOLUME "+m[1]+"\n", `"-c", "`+m[2]+`"`)
	}},
	{`docker compose up -d`, func(s *shell, _ []string) error {
		compose, err := os.ReadFile(filepath.Join(repo, strings.TrimPrefix(s.dir, s.home), "compose.yaml"))
		for _, m := range regexp.MustCompile(`\$\{(\w+):\?`).FindAllStringSubmatch(string(compose), -1) {
			if !regexp.MustCompile(`(?m)^` + m[1] + `=\w{12,}$`).MatchString(s.read(".env")) {
				return fmt.Errorf(".env does not set %s", m[1])
			}
		}
		return err
	}},
}

// dryRun has make resolve a target without making it.
func (s *shell) dryRun(command string) error {
	_, err := inRepo(s.t.Context(), "make -n --no-print-directory"+strings.TrimPrefix(command, "make"))
	return err
}
