package dataset

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Files that were joined end to end keep their byte-order marks.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

const notVideo = "give videos in a folder or a manifest"

// readText returns a manifest or a split list as UTF-8, with plain line ends.
func readText(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, cause(err))
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s: over the limit of %d MiB for a list of clips; %s", name, maxTextSize>>20, notVideo)
	if info, err := f.Stat(); err == nil && info.Size() > maxTextSize {
		return "", tooLarge
	}
	// A pipe or a device has no size to ask for.
	limited := &io.LimitedReader{R: f, N: maxTextSize + 1}
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, cause(err))
	} else if limited.N == 0 {
		return "", tooLarge
	}
	text, number := lineEnds.Replace(string(data)), 0
	for line := range strings.Lines(text) {
		switch number++; {
		case strings.Contains(line, "\x00"):
			return "", fmt.Errorf(`%s:%d: this is not UTF-8 text; save a spreadsheet as "CSV UTF-8", and %s`, name, number, notVideo)
		case len(line) > maxLine:
			return "", fmt.Errorf("%s:%d: the line is over the limit of %d KiB", name, number, maxLine>>10)
		}
	}
	return text, nil
}
