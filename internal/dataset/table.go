package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxManifestSize holds about half a million clips.
	maxManifestSize = 64 << 20
	// maxTitleRows is how far down the header may lie.
	maxTitleRows = 20
)

// row is one line of a manifest, by column name. Absent columns are empty.
type row struct {
	line  int
	cells map[string]string
}

var columnNames = []string{"path", "label", "group", "fold", "start", "end"}

// readTable returns the rows below the header that are not blank, and the faults of those that it left out.
func readTable(name string) ([]row, []error) {
	text, err := readText(name)
	if err != nil {
		return nil, []error{fmt.Errorf("%s: %w", name, err)}
	}
	r, header := findHeader(text)
	if r == nil {
		return nil, []error{fmt.Errorf(`%s:1: no header with the columns "path" and "label"; give a CSV file that has them, or a folder with one subfolder per label`, name)}
	}
	var (
		rows   []row
		faults []error
	)
	fault := func(line int, format string, args ...any) {
		faults = append(faults, fmt.Errorf("%s:%d: %s", name, line, fmt.Sprintf(format, args...)))
	}
	headerLine, _ := r.FieldPos(0)
	for i, column := range header {
		if slices.Contains(columnNames, column) && slices.Index(header, column) < i {
			fault(headerLine, "two columns are named %q", column)
		}
	}
	for {
		cells, err := r.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			fault(parseErr.StartLine, "%v", parseErr.Err)
			continue
		} else if err != nil {
			return rows, faults
		}
		line, _ := r.FieldPos(0)
		switch {
		case blank(cells), slices.Equal(keys(cells), header): // Joined manifests repeat their header.
		case strings.ContainsRune(strings.Join(cells, ""), '\uFFFD'):
			fault(line, `the text is not UTF-8; save the file as "CSV UTF-8"`)
		case len(cells) > len(header) && !blank(cells[len(header):]):
			fault(line, "%d cells under %d columns; put quotes around a cell that holds %q", len(cells), len(header), r.Comma)
		default:
			named := map[string]string{}
			for i, cell := range cells[:min(len(cells), len(header))] {
				named[header[i]] = strings.TrimSpace(cell)
			}
			rows = append(rows, row{line, named})
		}
	}
}

func readText(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", cause(err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxManifestSize+1))
	if len(text) > maxManifestSize {
		return "", fmt.Errorf("larger than the limit of %d MiB for a manifest", maxManifestSize>>20)
	}
	return lineEnds.Replace(string(text)), cause(err)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// findHeader returns the header's keys and a reader of the rows below it. The
// separator is the one under which a row names both required columns.
func findHeader(text string) (*csv.Reader, []string) {
	for _, separator := range ",;\t|" {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitleRows {
			cells, _ := r.Read() // A title need not be valid CSV.
			if header := keys(cells); slices.Contains(header, "path") && slices.Contains(header, "label") {
				return r, header
			}
		}
	}
	return nil, nil
}

func keys(cells []string) []string {
	out := make([]string, len(cells))
	for i, cell := range cells {
		out[i] = Key(cell)
	}
	return out
}

func blank(cells []string) bool {
	return strings.TrimSpace(strings.Join(cells, "")) == ""
}
