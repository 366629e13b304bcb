package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var videoExtensions = strings.Fields(`.264 .265 .3gp .asf .avi .dav .flv .gif .h264 .h265 .hevc .m2ts .m4v
	.mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .ts .vob .webm .wmv .y4m`)

// litter is what file managers, archivers and NAS boxes leave beside people's files.
var litter = []string{"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}

func isVideo(name string) bool {
	return slices.Contains(videoExtensions, strings.ToLower(filepath.Ext(name)))
}

func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(litter, strings.ToLower(name))
}

func (s *Set) readFolder() []error {
	faults := s.walk(".", nil)
	if len(s.Clips) == 0 {
		return []error{join(append(faults, fmt.Errorf("%s: no clips found; the folder needs one subfolder of videos per label", s.Source)))}
	}
	return faults
}

// walk follows symbolic links, which filepath.WalkDir does not: people build
// sets by linking to footage that lies elsewhere. parents stops a loop of links.
func (s *Set) walk(path string, parents []os.FileInfo) []error {
	file := filepath.Join(s.Source, path)
	label, _, inLabel := strings.Cut(path, string(filepath.Separator))
	info, err := os.Stat(file)
	switch {
	case err == nil && info.IsDir():
	case !isVideo(path):
		s.Ignored = append(s.Ignored, file)
		return nil
	case !inLabel || tidy(label) == "":
		return []error{fmt.Errorf("%s: has no label; move it into a subfolder named after its action", file)}
	default:
		s.Clips = append(s.Clips, Clip{Path: path, File: file, Label: label})
		return nil
	}

	if slices.ContainsFunc(parents, func(p os.FileInfo) bool { return os.SameFile(p, info) }) {
		return nil
	}
	entries, err := os.ReadDir(file)
	if err != nil {
		return []error{fmt.Errorf("%s: %w", file, cause(err))}
	}
	if len(entries) == 0 {
		s.Ignored = append(s.Ignored, file)
	}
	var faults []error
	for _, e := range entries {
		if !isLitter(e.Name()) {
			faults = append(faults, s.walk(filepath.Join(path, e.Name()), append(parents, info))...)
		}
	}
	return faults
}
