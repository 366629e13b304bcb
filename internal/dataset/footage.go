package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// AddFootage adds a video, or all those in a folder, as ordinary footage of a camera.
func (s *Set) AddFootage(camera, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, cause(err))
	}
	found := &Set{Clips: []Clip{{File: path}}}
	var faults []error
	if info.IsDir() {
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		// To walk, the folder is a label's.
		found = &Set{Source: filepath.Dir(path)}
		if faults = found.walk(filepath.Base(path), nil); len(found.Clips) == 0 {
			faults = append(faults, fmt.Errorf("%s: no videos found", path))
		}
	}
	for _, c := range found.Clips {
		c = Clip{Path: c.File, File: c.File, Label: stream.Background, Camera: camera}
		// Footage that is given twice is no more evidence than once.
		if !slices.ContainsFunc(s.Clips, func(o Clip) bool { return o.File == c.File && o.Camera == camera }) {
			s.Clips = append(s.Clips, c)
		}
	}
	s.Ignored = append(s.Ignored, found.Ignored...)
	return join(append(faults, found.checkClips()...))
}
