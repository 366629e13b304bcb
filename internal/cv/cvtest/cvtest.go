// Package cvtest provides the real OpenCV helper to tests.
package cvtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/cv"
)

// Install puts a current streamrec-cv first on the PATH. It skips the test where OpenCV is not installed.
func Install(t testing.TB) {
	t.Helper()
	if exec.CommandContext(t.Context(), "pkg-config", "--exists", "opencv4").Run() != nil {
		t.Skip("OpenCV is not installed; `make test` installs it")
	}
	module, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	// Linking OpenCV takes seconds, and go leaves alone a file in bin that is up to date.
	root := filepath.Dir(strings.TrimSpace(string(module)))
	bin := filepath.Join(root, "bin")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-o", filepath.Join(bin, cv.Program), "./cmd/"+cv.Program)
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", cv.Program, err, out)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}
