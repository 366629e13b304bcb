package manual

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// shell is a reader's terminals, in a scratch folder.
type shell struct {
	t *testing.T
	// home is the scratch folder, and dir the working one.
	home, dir string
	// camera stands for the manual's, and cluster for its NATS servers.
	camera, cluster string
	// site is the live "streamrec run", if there is one, and natsURL and pageURL are its addresses.
	site             *process
	natsURL, pageURL string
	// last is the last command that ran to its end.
	last *process
}

func newShell(t *testing.T, camera string) *shell {
	s := &shell{t: t, home: t.TempDir(), camera: camera}
	s.dir = s.home
	must(t, os.Symlink(bin, filepath.Join(s.home, "bin")))
	return s
}

func (s *shell) environment() []string {
	return []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + os.TempDir(), "STATE_DIRECTORY=" + s.home + dataFolder,
		"NATS_URL=" + s.natsURL, "NATS_TOKEN=example",
	}
}

// dataFolder is the package's.
const dataFolder = "/var/lib/streamrec"

var (
	exampleCamera = regexp.MustCompile(`rtsp://10\.0\.0\.\d+/\w+`)
	exampleServer = regexp.MustCompile(`nats://nats\d:4222`)
	// outside finds what might lead out of the scratch folder, or to a server that is not the test's.
	outside = regexp.MustCompile(`\S*(://|(\d+\.){3}\d|:\d{4}|--nats|--listen|\.\.|~)\S*|(^|[\s="'])/\S*`)
)

// localise puts the test's servers and folder in place of the manual's examples, and refuses any others.
func (s *shell) localise(text string) (string, error) {
	swap := func(camera, server, folder string) string {
		return strings.ReplaceAll(exampleServer.ReplaceAllString(exampleCamera.ReplaceAllString(text, camera), server), dataFolder, folder)
	}
	if place := outside.FindString(swap("camera", "server", "folder")); place != "" {
		return "", fmt.Errorf("the test has nothing of its own in place of %q", strings.TrimSpace(place))
	}
	return swap(s.camera, cmp.Or(s.cluster, "no-cluster://"), s.home+dataFolder), nil
}

func (s *shell) write(name, text string) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *shell) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name)) // a missing file is empty
	return string(text)
}

var outputFile = regexp.MustCompile(` (?:-o|--report|--annotate|-czf) (\S+)`)

// run runs a command to its end. It must succeed, print something that matches, and write the files that it names.
func (s *shell) run(line, pattern string) error {
	line, err := s.localise(line)
	if err != nil {
		return err
	}
	outputs := outputFile.FindAllStringSubmatch(line, -1)
	for _, m := range outputs {
		_ = os.Remove(filepath.Join(s.dir, m[1])) // a fixture may have that name
	}
	s.last = s.start(line)
	if err := s.last.finish(pattern); err != nil {
		return err
	}
	for _, m := range outputs {
		if s.read(m[1]) == "" {
			return fmt.Errorf("%s is not written", m[1])
		}
	}
	return nil
}

var pipelineFlag = regexp.MustCompile(` (?:-c|--config) (\S+)`)

// serve starts a live run in place of the last one. Free ports stand for the default ones.
func (s *shell) serve(line string) error {
	line, err := s.localise(line)
	if err = errors.Join(err, s.stop()); err != nil {
		return err
	}
	file := "pipeline.yaml"
	if m := pipelineFlag.FindStringSubmatch(line); m != nil {
		if file = m[1]; s.read(file) == "" {
			return fmt.Errorf("there is no fixture %s", file)
		}
	} else if strings.Contains(line, "://") || s.read(file) == "" {
		file = "ports.yaml"
		line += " -c " + file
	}
	pipeline := s.read(file)
	if !strings.Contains(pipeline, "\nnats:") {
		s.write(file, pipeline+"\nnats: {listen: 127.0.0.1:0}\n")
	}
	s.site = s.start(line + " --listen 127.0.0.1:0")
	m, err := s.site.await(`msg=running .* nats="?([^\s",]+).* page=(\S+)\n`)
	if err != nil {
		return err
	}
	if s.natsURL, s.pageURL = m[1], m[2]; strings.Contains(line+pipeline, "rtsp") {
		_, err = s.site.await(`camera online`)
	}
	return err
}

// needSite serves a page that takes a running pipeline for granted.
func (s *shell) needSite() error {
	if s.site != nil {
		return nil
	}
	return s.serve("streamrec run")
}

func (s *shell) stop() error {
	site := s.site
	if s.site = nil; site == nil {
		return nil
	}
	return site.interrupt()
}

var filter = regexp.MustCompile(` --(camera|label) \S+`)

// watch shows that a watch prints an event, and stops it.
func (s *shell) watch(line string) error {
	line, err := s.localise(line)
	if err = cmp.Or(err, s.needSite()); err != nil {
		return err
	}
	p := s.start(line)
	if _, err := p.await(`msg=watching`); err != nil {
		return err
	}
	if err := s.run("streamrec test-event --timeout 5m"+strings.Join(filter.FindAllString(line, -1), ""), ""); err != nil {
		return err
	}
	if _, err := p.await(`\(test\)|"test":true`); err != nil {
		return err
	}
	return p.interrupt()
}
