package dataset

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Split is one division of a set into clips to train on and clips to test, by index.
type Split struct {
	Name        string
	Train, Test []int
}

// listFormat is the way in which a public set names its lists, and words their lines.
type listFormat struct {
	name, line string
	file       *regexp.Regexp
	multiLabel bool
	// read takes the submatches of a list's name, and one line's fields.
	read func(name, fields []string) (e listEntry, ok bool)
}

// listEntry is what one line says. Without a path it says nothing.
type listEntry struct {
	path, label, group, split string
	test                      bool
}

// ucfGroup finds the part of a name that the clips of one video share.
var ucfGroup = regexp.MustCompile(`v_.*_g\d+`)

var listFormats = []listFormat{
	{
		name: "HMDB51", line: "a video's name, and 1 to train, 2 to test or 0",
		file: regexp.MustCompile(`^(.+)_test_split(\d+)\.txt$`),
		read: func(name, fields []string) (listEntry, bool) {
			video, use := strings.Join(fields[:len(fields)-1], " "), fields[len(fields)-1]
			if use == "0" {
				return listEntry{}, video != ""
			}
			return listEntry{path: name[1] + "/" + video, label: name[1], split: name[2], test: use == "2"}, video != "" && (use == "1" || use == "2")
		},
	},
	{
		name: "UCF101", line: "CLASS/VIDEO, and perhaps the class's number",
		file: regexp.MustCompile(`^(train|test)list0*(\d+)\.txt$`),
		read: func(name, fields []string) (listEntry, bool) {
			label, video, _ := strings.Cut(fields[0], "/")
			e := listEntry{path: fields[0], label: label, group: ucfGroup.FindString(video), split: name[2], test: name[1] == "test"}
			return e, label != "" && video != "" && len(fields) <= 2
		},
	},
	{
		// The autotrain lists, whose labels come from film scripts, are not part of the protocol.
		name: "Hollywood2", line: "a clip's name, and 1 or -1", multiLabel: true,
		file: regexp.MustCompile(`^(.+)_(train|test)\.txt$`),
		read: func(name, fields []string) (listEntry, bool) {
			if name[1] == "actions" { // lists every clip, whatever it shows
				return listEntry{}, true
			}
			if len(fields) != 2 || fields[1] != "1" {
				return listEntry{}, len(fields) == 2 && fields[1] == "-1"
			}
			return listEntry{path: fields[0] + ".avi", label: name[1], split: "1", test: name[2] == "test"}, true
		},
	},
}

// ReadSplits reads a folder of HMDB51's or UCF101's split lists, or of Hollywood2's label lists, for a folder of videos.
func ReadSplits(videos, lists string) (*Set, error) {
	if info, err := os.Stat(videos); err != nil {
		return nil, fmt.Errorf("%s: %w", videos, cause(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s: not a folder, which published splits need", videos)
	}
	entries, err := os.ReadDir(lists)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lists, cause(err))
	}
	for _, format := range listFormats {
		files := slices.DeleteFunc(slices.Clone(entries), func(e os.DirEntry) bool {
			return isLitter(e.Name()) || !format.file.MatchString(e.Name())
		})
		if len(files) > 0 {
			r := listReader{Set: &Set{Source: videos, MultiLabel: format.multiLabel}, format: format, index: map[string]int{}, sides: map[string]map[int]bool{}}
			for _, file := range files {
				r.readList(filepath.Join(lists, file.Name()))
			}
			return r.finish(lists)
		}
	}
	return nil, fmt.Errorf("%s: holds no lists such as run_test_split1.txt (HMDB51), trainlist01.txt (UCF101) or Run_train.txt (Hollywood2)", lists)
}

// listReader gathers the lines of all lists into a Set.
type listReader struct {
	*Set
	format listFormat
	index  map[string]int          // of the clips, by path
	sides  map[string]map[int]bool // by split and clip: whether it is tested
	faults []error
}

func (r *listReader) readList(path string) {
	text, err := readText(path)
	if err != nil {
		r.faults = append(r.faults, err)
		return
	}
	name := r.format.file.FindStringSubmatch(filepath.Base(path))
	number := 0
	for line := range strings.Lines(text) {
		fields := strings.Fields(trim(line))
		if number++; len(fields) == 0 {
			continue
		}
		if len(r.Clips) > maxClips || len(r.faults) > maxClips {
			return
		}
		if e, ok := r.format.read(name, fields); !ok {
			r.faults = append(r.faults, fmt.Errorf("%s:%d: a line of %s has %s", path, number, r.format.name, r.format.line))
		} else if e.path != "" && !r.add(e) {
			r.faults = append(r.faults, fmt.Errorf("%s:%d: %s is both trained on and tested in split %s", path, number, e.path, e.split))
		}
	}
}

func (r *listReader) add(e listEntry) (consistent bool) {
	i, seen := r.index[e.path]
	if !seen {
		i, r.index[e.path] = len(r.Clips), len(r.Clips)
		r.Clips = append(r.Clips, Clip{Path: e.path, File: locate(r.Source, e.path), Label: e.label, Group: e.group})
	}
	if c := &r.Clips[i]; !slices.Contains(c.Labels(), e.label) {
		c.Also = append(c.Also, e.label)
	}
	if r.sides[e.split] == nil {
		r.sides[e.split] = map[int]bool{}
	}
	was, seen := r.sides[e.split][i]
	r.sides[e.split][i] = e.test
	return !seen || was == e.test
}

func (r *listReader) finish(lists string) (*Set, error) {
	if len(r.Clips) > maxClips {
		return nil, tooManyClips(lists)
	}
	for _, c := range r.Clips {
		r.Labels = append(r.Labels, c.Labels()...)
	}
	r.Labels = slices.Compact(slices.Sorted(slices.Values(r.Labels)))
	if err := r.checkLabelCount(); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.sides)) {
		split := Split{Name: name}
		for _, i := range slices.Sorted(maps.Keys(r.sides[name])) {
			if r.sides[name][i] {
				split.Test = append(split.Test, i)
			} else {
				split.Train = append(split.Train, i)
			}
		}
		if len(split.Train) == 0 || len(split.Test) == 0 {
			r.faults = append(r.faults, fmt.Errorf("%s: split %s has %d clips to train on and %d to test", lists, name, len(split.Train), len(split.Test)))
		}
		r.Splits = append(r.Splits, split)
	}
	if len(r.Clips) == 0 {
		r.faults = append(r.faults, fmt.Errorf("%s: the lists name no clip", lists))
	}
	if err := join(append(r.faults, r.checkClips()...)); err != nil {
		return nil, err
	}
	return r.Set, nil
}
