package manual

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/testcam"
)

// follow tries commands in turn, up to the first that fails.
func (s *shell) follow(commands []string, try func(command string) error) error {
	for _, command := range commands {
		began := time.Now()
		if err := try(command); err != nil {
			return fmt.Errorf("%s\n%w", command, err)
		}
		s.t.Logf("%4.1fs  %s", time.Since(began).Seconds(), command)
	}
	return nil
}

func TestEveryCommandIsRunOrAccountedFor(t *testing.T) {
	must(t, build())
	cvtest.Install(t)
	camera, _ := addCamera(t, testcam.Encoding{Width: 64, Height: 48})
	fixtures := writeFixtures(t, camera.URL)

	// All start at once, since many only wait for a camera, and t.Parallel would give each a core to wait on.
	var pages sync.WaitGroup
	defer pages.Wait()
	subtest := func(name string, test func(*testing.T)) { pages.Go(func() { t.Run(name, test) }) }
	for _, p := range readManual(t) {
		switch name := strings.TrimPrefix(p.name, "docs/"); {
		case name == "first-camera.md":
			subtest(name, func(t *testing.T) { testJourney(t, p) })
		case len(p.commands()) > 0:
			subtest(name, func(t *testing.T) {
				s := newShell(t, camera.URL)
				s.furnish(fixtures, p)
				must(t, s.follow(p.commands(), s.try))
				must(t, s.stop())
			})
		}
	}
	subtest("a wrong page fails", func(t *testing.T) { testWrongPages(t, fixtures, camera.URL) })
}

func testWrongPages(t *testing.T, fixtures, camera string) {
	s := newShell(t, camera)
	s.furnish(fixtures, page{})
	for markdown, want := range map[string]string{
		"```sh\nstreamrec version\nuname -a\n```":                  "neither run nor accounted for",
		"```bash\nstreamrec version; true\n```":                    "neither run nor accounted for",
		"1. Then:\n\n   ```\n   streamrec wach\n   ```":            "neither run nor accounted for",
		"```sh\nstreamrec train clips \\\n  --out a.model\n```":    "unknown flag: --out",
		"```sh\nstreamrec run --modle site.model\n```":             "unknown flag: --modle",
		"```sh\nstreamrec run absent.mp4\n```":                     "no such file",
		"```sh\nstreamrec check --help\n```":                       "never printed",
		"```sh\nmake load-capacity ARGS=\"--wants 2\"\n```":        "unknown flag: --wants",
		"```sh\nmake load-all\n```":                                "unknown command",
		"```sh\ngo test -run - -bench Absent ./internal/flow\n```": "exit status 1",
		"```sh\nsudoedit /etc/streamrec.yaml\n```":                 "lacks",
		"```sh\nstreamrec init " + camera + "/not-an-example\n```": "nothing of its own",
		"```sh\nmkdir " + s.home + "/a\n```":                       "nothing of its own",
	} {
		if err := s.follow(parsePage("wrong.md", markdown).commands(), s.try); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, and not %q", markdown, err, want)
		}
		s.site = nil
	}
}
