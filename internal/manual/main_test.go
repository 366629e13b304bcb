package manual

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// bin is the folder of the programs that are built for these tests.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "streamrec-manual-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

// build makes the programs as "make build" does, and so shares its cache.
var build = sync.OnceValue(func() error {
	const programs = " ./cmd/streamrec ./internal/loadtest"
	folders, err := inRepo(context.Background(), "CGO_ENABLED=0 go list -deps -f '{{if and .Module .Module.Main}}{{.Dir}}{{end}}'"+programs)
	if err != nil {
		return err
	}
	// The go command keeps a test's result until something changes that the test itself has read.
	for folder := range strings.Lines(folders) {
		if _, err := os.ReadDir(strings.TrimSpace(folder)); err != nil {
			return err
		}
	}
	_, err = inRepo(context.Background(), fmt.Sprintf("CGO_ENABLED=0 go build -buildvcs=false -ldflags=-w -o %q", bin)+programs)
	return err
})

// inRepo runs a line of shell at the root of the checkout, and returns its standard output.
func inRepo(ctx context.Context, line string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "bash", "-c", line)
	cmd.Dir, cmd.Stderr = repo, &complaints
	cmd.Env = append(cmd.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", line, err, &complaints)
	}
	return string(out), nil
}

// holds fails unless a file of the checkout has each of the texts.
func holds(file string, texts ...string) error {
	content, err := os.ReadFile(filepath.Join(repo, file))
	for _, text := range texts {
		if err == nil && !strings.Contains(string(content), text) {
			return fmt.Errorf("%s lacks %q", file, text)
		}
	}
	return err
}
