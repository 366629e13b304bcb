// Package dataset reads labelled clips for training and evaluation, from a
// folder with one subfolder per label or from a CSV manifest.
//
// It reports every fault that it finds at once, each with its place, so that
// nobody waits through a long run to learn of the next one.
package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"
)

// Set is a list of labelled clips.
type Set struct {
	// Source is the manifest or folder, as it was given to Read.
	Source string
	// Labels is sorted.
	Labels []string
	// Folds names the folds. It is empty until the manifest or AssignFolds gives some.
	Folds []string
	// Splits are the published ones, or else AssignFolds makes one of each fold.
	Splits []Split
	Clips  []Clip
	// MultiLabel says that a clip may have several labels, so that the set is judged by ranking.
	MultiLabel bool
	// Ignored lists what a folder holds besides clips and the litter of file managers.
	Ignored []string
}

// Clip is a video, or a stretch of one, that shows one action.
type Clip struct {
	// Path is as the manifest has it, or relative to the folder. File is the name to open.
	Path, File string
	// Label is one of the set's Labels, and Also holds any others that the clip has.
	Label string
	Also  []string
	// Group is shared by clips of one scene or one cast. It may be empty.
	Group string
	// Camera, if set, names the camera whose settings the clip is played with.
	Camera string
	// Fold is an index into the set's Folds.
	Fold int
	// Start and End bound the stretch. A zero End is the end of the video.
	Start, End time.Duration
	// Line is the clip's line in the manifest, and zero in a folder.
	Line int
}

// Labels returns all the clip's labels.
func (c Clip) Labels() []string { return append([]string{c.Label}, c.Also...) }

// Read lists the clips of a folder or a manifest, and checks that each file can be opened.
func Read(path string) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, cause(err))
	}
	set := &Set{Source: path}
	var faults []error
	if info.IsDir() {
		faults = set.readFolder()
	} else {
		faults = set.readManifest()
	}
	faults = append(faults, set.dropBadLabels()...)
	set.unifyLabels()
	if err := set.checkLabelCount(); err != nil {
		return nil, err
	}
	faults = append(faults, set.checkClips()...)
	if len(faults) > 0 {
		return nil, join(faults)
	}
	return set, nil
}

// Place names a clip for the start of a message: "clips.csv:12: a.mp4", or its file in a folder.
func (s *Set) Place(c Clip) string {
	if c.Line == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d: %.300s", s.Source, c.Line, c.Path)
}

// CheckTrainable reports what rules out training: a lone label, or a label
// with a single clip. Testing a finished model needs neither check.
func (s *Set) CheckTrainable() error {
	var faults []error
	if len(s.Labels) == 1 {
		faults = append(faults, fmt.Errorf("%s: every clip has the label %q; training needs at least two labels", s.Source, s.Labels[0]))
	}
	count := map[string]int{}
	for _, c := range s.Clips {
		for _, label := range c.Labels() {
			count[label]++
		}
	}
	for _, c := range s.Clips {
		if count[c.Label] == 1 {
			faults = append(faults, fmt.Errorf("%s: the only clip with the label %q; training needs at least two of each", s.Place(c), c.Label))
		}
	}
	return join(faults)
}

// footage identifies the frames of a clip, whichever line names them.
type footage struct {
	file       string
	start, end time.Duration
}

func (c Clip) footage() footage { return footage{c.File, c.Start, c.End} }

var windowsDrive = regexp.MustCompile(`^\W?[A-Za-z]:[\\/]`)

func (s *Set) checkClips() []error {
	if len(s.Clips) > maxClips {
		return []error{tooManyClips(s.Source)}
	}
	var faults []error
	first := map[footage]Clip{}
	for _, c := range s.Clips {
		if err := checkFile(c.File); err != nil && windowsDrive.MatchString(c.Path) {
			faults = append(faults, fmt.Errorf("%s: this is a drive of Windows; write the path from the manifest's folder on", s.Place(c)))
		} else if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", s.Place(c), err))
		}
		if other, seen := first[c.footage()]; !seen {
			first[c.footage()] = c
		} else if other.Label != c.Label {
			faults = append(faults, fmt.Errorf("%s: labelled %q here but %q on line %d", s.Place(c), c.Label, other.Label, other.Line))
		}
	}
	return faults
}

func checkFile(name string) error {
	// Stat comes first because opening a named pipe would block.
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return cause(err)
	case !info.Mode().IsRegular():
		return errors.New("not a file")
	case info.Size() == 0:
		return errors.New("the file is empty")
	}
	f, err := os.Open(name)
	if err != nil {
		return cause(err)
	}
	return f.Close()
}

// cause drops the operation and path that os puts before an error, since our messages begin with the place.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func join(faults []error) error {
	if extra := len(faults) - maxFaults; extra > 0 {
		faults = append(faults[:maxFaults], fmt.Errorf("and %d more", extra))
	}
	return errors.Join(faults...)
}
