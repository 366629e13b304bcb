package graph

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/streamrec/streamrec/config"
)

// MaxCameraName is the most bytes in a camera's name. Escaped, it fits a NATS subject.
const MaxCameraName = 512

func checkCamera(name string) error { return checkName("camera name", name) }

func checkName(what, name string) error {
	if name == "" || len(name) > MaxCameraName || !utf8.ValidString(name) {
		return fmt.Errorf("%s %.40q must be 1 to %d bytes of UTF-8", what, name, MaxCameraName)
	}
	return nil
}

// CameraName names a camera after a file, without its folder and extension, or
// after a URL, without its scheme, credentials and query.
func CameraName(input string) string {
	name := filepath.Base(input)
	if strings.Contains(input, "://") {
		_, name, _ = strings.Cut(config.URL(input).String(), "://")
		name = strings.Trim(name, "/")
	} else {
		name = cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
	}
	return strings.ToValidUTF8(name, string(utf8.RuneError))
}

// inputEntries makes a source of each input, and numbers those whose names repeat.
func inputEntries(inputs []string) []config.Entry {
	own, taken := map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		own[CameraName(input)] = true
	}
	entries := make([]config.Entry, len(inputs))
	for i, input := range inputs {
		stem := CameraName(input)
		name := stem
		for n := 2; taken[name] || name != stem && own[name]; n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[name] = true
		at := config.Position{File: fmt.Sprintf("INPUT %d", i+1)}
		entries[i] = config.Entry{Name: config.Name{Position: at, Text: name}, Type: config.Name{Position: at}, Input: config.URL(input)}
	}
	return entries
}

// claim gives n the type of the source that reads the entry's input.
func (n *node) claim(e config.Entry, errs *config.Errors) {
	input := e.Input.Reveal()
	if !strings.Contains(input, "://") {
		input = e.Type.Resolve(input)
	}
	for _, typ := range types(KindSource) {
		d := registry[KindSource][typ]
		if settings := d.defaults(); d.input(input, settings) {
			n.declaration, n.settings = d, settings
			return
		}
	}
	errs.Add(e.Type.Position, "no source reads %s", e.Input)
}
