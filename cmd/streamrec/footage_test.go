package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/stream"
)

// studio makes variants of real footage in a folder, and runs streamrec on them.
type studio struct {
	*testing.T
	data, dir string
}

func newStudio(t *testing.T) studio {
	data := os.Getenv("STREAMREC_DATA")
	if data == "" {
		t.Skip("STREAMREC_DATA is not set")
	}
	t.Parallel()
	s := studio{t, data, t.TempDir()}
	// Through the link, arguments need no quoting whatever the folder is called.
	data, err := filepath.Abs(data)
	s.must(err)
	s.must(os.Symlink(data, filepath.Join(s.dir, "data")))
	return s
}

func (s studio) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s studio) execute(program string, args ...string) (stdout []byte, stderr string) {
	s.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Stderr = s.dir, &log
	stdout, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v: %v\n%s", cmd, err, &log)
	}
	return stdout, log.String()
}

const likeACamera = "-an -c:v libx264 -preset ultrafast -crf 16 -pix_fmt yuv420p -threads 1 -fps_mode vfr"

// make writes all the files with one ffmpeg, each with its own options, and returns their names.
func (s studio) make(input string, files map[string]string) []string {
	s.Helper()
	args := "-nostdin -v error " + input
	for name, options := range files {
		args += fmt.Sprintf(" %s %s %s", likeACamera, options, name)
	}
	s.execute("ffmpeg", strings.Fields(args)...)
	return slices.Sorted(maps.Keys(files))
}

func (s studio) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.must(err)
	return data
}

func (s studio) write(name string, parts ...[]byte) string {
	s.must(os.WriteFile(filepath.Join(s.dir, name), slices.Concat(parts...), 0o600))
	return name
}

// find returns the one file of the data that matches.
func (s studio) find(pattern string) string {
	paths, _ := filepath.Glob(filepath.Join(s.data, pattern))
	if len(paths) != 1 {
		s.Fatalf("%s matches %q", pattern, paths)
	}
	return filepath.Join("data", filepath.Dir(pattern), filepath.Base(paths[0]))
}

// watched is what run printed about one camera.
type watched struct {
	starts []stream.Event
	// scores sums each label's over the windows.
	scores map[string]float32
	offset float64
}

func (w *watched) label() (best string) {
	for label, score := range w.scores {
		if score > w.scores[best] {
			best = label
		}
	}
	return best
}

// run also checks that every file has windows, and that their offsets never go back.
func (s studio) run(flags string, files ...string) (cameras map[string]*watched, log string) {
	s.Helper()
	out, log := s.execute("streamrec", slices.Concat(strings.Fields("run --json --windows "+flags+" --"), files)...)
	cameras = map[string]*watched{}
	for line := range bytes.Lines(out) {
		var (
			event  stream.Event
			window windowLine
		)
		s.must(json.Unmarshal(line, &event))
		s.must(json.Unmarshal(line, &window))
		if cameras[event.Camera] == nil {
			cameras[event.Camera] = &watched{scores: map[string]float32{}}
		}
		switch w := cameras[event.Camera]; {
		case event.Type == stream.EventStart:
			w.starts = append(w.starts, event)
		case window.Type != "window":
		case window.Offset < w.offset:
			s.Errorf("%s goes back from %g s to %g s", window.Camera, w.offset, window.Offset)
		default:
			w.offset = window.Offset
			for label, score := range window.Scores {
				w.scores[label] += score
			}
		}
	}
	if len(cameras) != len(files) {
		s.Errorf("only %q of %q have windows", slices.Sorted(maps.Keys(cameras)), files)
	}
	return cameras, log
}

func (s studio) expectNoEvent(cameras map[string]*watched) {
	s.Helper()
	for name, w := range cameras {
		for _, e := range w.starts {
			s.Errorf("%s: %s at %g s, with score %.2f", name, e.Label, e.Offset, e.Score)
		}
	}
}

func TestRealActionsAreFoundHoweverSavedAndSideBySide(t *testing.T) {
	s := newStudio(t)
	// Three labels of five clips keep the training short.
	manifest := "path,label\n"
	for _, label := range []string{"push", "kick", "hug"} {
		for scene := 1; scene <= 5; scene++ {
			manifest += s.find(fmt.Sprintf("ut1/%s/*_%d_?.avi", label, scene)) + "," + label + "\n"
		}
	}
	s.execute("streamrec", "train", s.write("clips.csv", []byte(manifest)), "-o", "ut.model")

	s.make("-i "+s.find("ut1/push/*_1_?.avi"), map[string]string{"action.mp4": "-vf scale=432:288,setsar=1"})
	files := s.make("-i action.mp4", map[string]string{
		"mirrored.mp4":   "-vf hflip",
		"large.mp4":      "-vf scale=1296:864",
		"anamorphic.mp4": "-vf scale=216:288,setsar=2",
		"odd-size.avi":   "-vf scale=431:287 -c:v mjpeg -pix_fmt yuvj420p -q:v 2",
		"15fps.mp4":      "-vf fps=15",
		"60fps.mp4":      "-vf fps=60",
		"uneven.mkv":     "-vf select='mod(n,5)'",
		"10bit.mp4":      "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p10le",
		"grey.mp4":       "-vf format=gray",
	})
	cameras, _ := s.run("--model ut.model", append(files, "action.mp4", s.write("-Cámara 1: 10%.MP4", s.read("action.mp4")))...)
	for name, w := range cameras {
		if w.label() != "push" {
			t.Errorf("%s is a %s: %v", name, w.label(), w.scores)
		}
	}

	s.make("-i "+s.find("ut1/kick/*_2_?.avi")+" -i "+s.find("ut1/hug/*_2_?.avi"), map[string]string{
		"both.mp4": "-filter_complex [0]scale=320:240,setsar=1[a];[1]scale=320:240,setsar=1[b];[a][b]hstack",
	})
	cameras, _ = s.run("--model ut.model", "both.mp4")
	var found []string
	for _, e := range cameras["both"].starts {
		const slack = 0.02
		switch left, right := e.Box[0], e.Box[0]+e.Box[2]; {
		case right < 0.5+slack:
			e.Label += " on the left"
		case left > 0.5-slack:
			e.Label += " on the right"
		}
		found = append(found, e.Label)
	}
	// Two people who are still apart may each start an event.
	if slices.Sort(found); !slices.Equal(slices.Compact(found), []string{"hug on the right", "kick on the left"}) {
		t.Errorf("side by side gave %q", found)
	}
}

func TestChangingPixelsRaiseNoEvent(t *testing.T) {
	s := newStudio(t)
	s.execute("ffmpeg", strings.Fields("-nostdin -v error -i data/scenes/pedestrians.avi -frames:v 1 -s 320x240 still.y4m")...)
	cameras, _ := s.run("", s.make("-r 15 -stream_loop 74 -i still.y4m", map[string]string{
		"night-mode.mp4": "-vf eq=brightness=0.3:saturation=0:enable='gte(t,2)'",
		"flicker.mp4":    "-vf eq=brightness='0.08*sin(9*t)':eval=frame",
		"dark-noise.mp4": "-vf lutyuv=y=val/6+12,noise=alls=12:allf=t -crf 30",
		"clock.mp4":      "-vf drawtext=text=%{pts}:fontsize=18:fontcolor=white:x=10:y=10",
		"shakes.mp4":     "-vf crop=300:220:'10+5*sin(11*t)':'10+4*sin(17*t)':exact=1",
		"pans.mp4":       "-vf scale=512:384,crop=320:240:'96+88*sin(t/2)':72",
	})...)
	s.expectNoEvent(cameras)
}

func TestDamagedFootageOfWalkersRaisesNoEvent(t *testing.T) {
	s := newStudio(t)
	s.make("-ss 12 -t 8 -i data/scenes/pedestrians.avi", map[string]string{
		"first.ts":   "-t 4 -s 320x240",
		"later.ts":   "-ss 4 -s 320x240 -output_ts_offset 9800",
		"smaller.ts": "-ss 4 -s 320x180 -output_ts_offset 4",
		"corrupt.ts": "-t 4 -s 320x240 -g 10 -bsf:v noise=amount=2000",
		"gap.mkv":    "-s 320x240 -vf select='not(between(t,2,5))'",
	})
	first, later := s.read("first.ts"), s.read("later.ts")
	faults := map[string]string{
		s.write("forward.ts", first, later):                "1 clock jump",
		s.write("back.ts", later, first):                   "1 clock jump",
		s.write("resized.ts", first, s.read("smaller.ts")): "1 size change",
		s.write("cut.ts", first[:len(first)/2|1]):          "the file is cut short",
		"corrupt.ts": "damaged or missing data",
		"gap.mkv":    "1 gap",
	}
	cameras, log := s.run("", slices.Sorted(maps.Keys(faults))...)
	s.expectNoEvent(cameras)
	for name, fault := range faults {
		if strings.Count(log, "file="+name) != 1 || !strings.Contains(log, fmt.Sprintf(`file=%s faults="%s`, name, fault)) {
			t.Errorf("%s should have one line with %q in:\n%s", name, fault, log)
		}
	}
}

func TestEverydayScenesRaiseNoEvent(t *testing.T) {
	s := newStudio(t)
	cameras, _ := s.run("", "data/scenes/pedestrians.avi", "data/scenes/room.mp4", "data/scenes/bottles.mp4")
	s.expectNoEvent(cameras)
}
