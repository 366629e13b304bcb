package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/testcam"
)

func TestInitProbesCamerasAndKeepsTheirLoginsApart(t *testing.T) {
	const password = "p@ss#/:%[,${X}"
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	clip, err := testcam.Encode(t.Context(), testcam.Encoding{Width: 64, Height: 48})
	must(err)
	server, err := testcam.Listen(testcam.Options{User: "me", Password: password})
	must(err)
	defer server.Close()
	camera, err := server.Add("lobby", clip)
	must(err)
	url := strings.Replace(camera.URL, "://", "://me:"+password+"@", 1)

	dir := t.TempDir()
	expect := func(status int, want, stdin string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "streamrec", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) || strings.Contains(string(out), "p@ss") {
			t.Errorf("%v gave status %d:\n%s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
	expect(1, "the user or password is wrong", "", "init", strings.Replace(url, "me:", "you:", 1))
	expect(2, "URL 1 must start with rtsp://", "", "init", "me:"+password+"@camera")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("failures left %v", left)
	}

	expect(0, "/lobby: h264, about", "\r\n"+url+"\r\n", "init", "-", "--timeout", "1m")
	expect(0, "pipeline.yaml: ok", "", "check")
	expect(2, "pipeline.yaml exists", "", "init", url)
	pipeline, err := os.ReadFile(filepath.Join(dir, "pipeline.yaml"))
	must(err)
	secret, err := os.ReadFile(filepath.Join(dir, "pipeline-secrets/camera-1.url"))
	must(err)
	folder, err := os.Stat(filepath.Join(dir, "pipeline-secrets"))
	must(err)
	if strings.Contains(string(pipeline), "p@ss") || string(secret) != url+"\n" || folder.Mode().Perm() != 0o700 {
		t.Errorf("the URL is %q in a folder of mode %v, and the pipeline is:\n%s", secret, folder.Mode(), pipeline)
	}

	examples := regexp.MustCompile(`(?m)^( *)# ( *("[^"]+"|[a-z_]+):)`).ReplaceAll(pipeline, []byte("$1$2"))
	must(os.WriteFile(filepath.Join(dir, "examples.yaml"), examples, 0o600))
	expect(0, `"jsonl"`, "", "graph", "examples.yaml")

	expect(2, `two cameras are named "yard"`, "", "init", "-o", "named.yaml", "yard="+url, "yard="+camera.URL)
	expect(0, "Start it with: streamrec run -c named.yaml", "", "init", "--probe=false", "-o", "named.yaml", "Front door="+url+"?a=b", camera.URL+"/b?a=rtsp://b")
	expect(0, "sources: Front door, "+strings.TrimPrefix(camera.URL, "rtsp://")+"/b\n", "", "check", "-c", "named.yaml")

	expect(0, "not tested", "", "init", "--probe=false", "-o", "two.yaml", camera.URL+"/${A}: b", camera.URL+"/${A}: b")
	expect(0, "/${A}: b-2", "", "check", "two.yaml")
}
