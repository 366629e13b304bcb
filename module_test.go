package streamrec_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnotherModuleAddsAStageAndRunsIt(t *testing.T) {
	here, err := os.Getwd()
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/module")))
	// Our own requirements stand in for "go mod tidy", which would need the network.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	run := func(args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "go", args...)
		// Without cgo, the build shares the cache of "make build".
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}
	const module = "github.com/streamrec/streamrec"
	run("mod", "edit", "-module", "example.com/gauge", "-require", module+"@v0.0.0", "-replace", module+"="+here)
	if got, want := run("run", "."), "hall 240px\n"; got != want {
		t.Errorf("the program printed %q, want %q", got, want)
	}
}
