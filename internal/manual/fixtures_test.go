package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/testnats"
)

// addCamera plays a video, or without one a test pattern, until the test ends.
func addCamera(t *testing.T, e testcam.Encoding) (*testcam.Camera, *testcam.Clip) {
	t.Helper()
	clip, err := testcam.Encode(t.Context(), e)
	must(t, err)
	server, err := testcam.Listen(testcam.Options{})
	must(t, err)
	t.Cleanup(server.Close)
	camera, err := server.Add("stream2", clip)
	must(t, err)
	return camera, clip
}

// writeFixtures returns a folder with a small synthetic file for each that the manual takes the reader to have.
func writeFixtures(t *testing.T, camera string) string {
	s := &shell{t: t, dir: t.TempDir()}
	files := map[string]string{
		"pipeline.yaml": "sources: {frames: {type: nats}}\n",
		"site.yaml":     "sources: {lobby: " + camera + "}\n",
		"actions.csv":   "path,label,start,end\nmonday.mp4,fight,0,1\ntuesday.mp4,normal,,\n",
	}
	manifest := "path,label,fold\n"
	for l, label := range []string{"fight", "normal"} {
		for i := range 4 {
			// The reference preset's cost grows with the pixels, so the clips are narrow and short.
			scene := synthetic.Scene{Seed: uint64(4*l + i), Width: 96, Duration: 1400 * time.Millisecond}
			scene.Acts = []synthetic.Act{{Action: []synthetic.Action{synthetic.Fight, synthetic.Pass}[l], Onset: time.Duration(l) * 700 * time.Millisecond, Duration: time.Minute}}
			name := fmt.Sprintf("%s%d", label, i)
			path := fmt.Sprintf("clips/%s/%s.avi", label, name)
			s.write(path, "")
			must(t, scene.WriteVideo(t.Context(), filepath.Join(s.dir, path)))
			manifest += fmt.Sprintf("%s,%s,%d\n", path, label, 1+i%2)

			// The published sets train on two clips of each label, and test one.
			if i > 2 {
				continue
			}
			side, video := []string{"train", "test"}[i/2], s.read(path)
			files["hmdb51_org/"+label+"/"+name+".avi"] = video
			files["testTrainMulti_7030_splits/"+label+"_test_split1.txt"] += fmt.Sprintf("%s.avi %d\n", name, 1+i/2)
			files["UCF-101/"+label+"/"+name+".avi"] = video
			files["ucfTrainTestlist/"+side+"list01.txt"] += label + "/" + name + ".avi\n"
			files["Hollywood2/AVIClips/"+name+".avi"] = video
			files["Hollywood2/ClipSets/"+label+"_"+side+".txt"] += name + " 1\n"
		}
	}
	for _, name := range []string{"clips", "fights", "ut1", "clutter"} {
		files[name+".csv"] = manifest
	}
	must(t, synthetic.Clip("fight", 1).WriteVideo(t.Context(), filepath.Join(s.dir, "clip.mp4")))
	for _, name := range []string{"lobby", "monday", "tuesday", "footage/lobby/night"} {
		files[name+".mp4"] = s.read("clip.mp4")
	}
	for name, text := range files {
		s.write(name, text)
	}
	starter, err := model.Starter()
	must(t, err)
	must(t, starter.Copy().Save(filepath.Join(s.dir, "site.model")))
	return s.dir
}

// furnish copies the fixtures. A page that shows a cluster's pipeline gets that as site.yaml, and a server for it.
func (s *shell) furnish(fixtures string, p page) {
	must(s.t, os.CopyFS(s.home, os.DirFS(fixtures)))
	if pipeline := p.example("yaml", "cluster: true"); pipeline != "" {
		s.cluster = testnats.Start(s.t).URL.Reveal()
		pipeline, err := s.localise(pipeline)
		must(s.t, err)
		s.write("site.yaml", "\n"+pipeline)
	}
}
