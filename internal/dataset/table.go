package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// row is one line of a manifest. Absent columns are empty.
type row struct {
	line                                 int
	path, label, group, fold, start, end string
}

func (r *row) cell(column string) *string {
	switch column {
	case "path":
		return &r.path
	case "label":
		return &r.label
	case "group":
		return &r.group
	case "fold":
		return &r.fold
	case "start":
		return &r.start
	case "end":
		return &r.end
	}
	return nil
}

// readTable returns the rows below the header that are not blank, and the faults of those that it left out.
func readTable(name string) (rows []row, faults []error) {
	text, err := readText(name)
	if err != nil {
		return nil, []error{err}
	}
	if strings.TrimSpace(text) == "" {
		return nil, []error{fmt.Errorf("%s: the file is empty", name)}
	}
	r, header := findHeader(text)
	if r == nil {
		return nil, []error{fmt.Errorf(`%s:1: no header with the columns "path" and "label"; give a CSV file that has them, or a folder with one subfolder per label`, name)}
	}
	line, _ := r.FieldPos(0)
	faults = checkHeader(header, fmt.Sprintf("%s:%d", name, line))
	labelAt := slices.Index(header, "label")
	for len(rows)+len(faults) <= maxClips {
		cells, err := r.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			faults = append(faults, fmt.Errorf("%s:%d: a quote is out of place or never closed; put quotes around the whole cell, and double any within it", name, parseErr.StartLine))
			continue
		} else if err != nil {
			return rows, faults
		}
		// Joined manifests repeat their header.
		if blank(cells) || len(cells) == len(header) && Key(cells[labelAt]) == "label" && slices.Equal(keys(cells), header) {
			continue
		}
		line, _ = r.FieldPos(0)
		if next, err := readRow(header, cells, r.Comma); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", name, line, err))
		} else {
			next.line = line
			rows = append(rows, next)
		}
	}
	return nil, []error{tooManyClips(name)}
}

// lookalikes match the names that people give to the optional columns.
var lookalikes = []struct {
	column string
	name   *regexp.Regexp
}{
	{"group", regexp.MustCompile(`^group`)},
	{"fold", regexp.MustCompile(`^fold(s|\b|_)`)},
	{"start", regexp.MustCompile(`start|^(begin|onset|from$)`)},
	{"end", regexp.MustCompile(`(^|[ _])end|^(stop|finish|duration|to$)`)},
}

// checkHeader only warns of a lookalike, since a manifest may have any other columns.
func checkHeader(header []string, place string) (faults []error) {
	for i, column := range header {
		if new(row).cell(column) != nil && slices.Index(header, column) < i {
			faults = append(faults, fmt.Errorf("%s: two columns are named %q", place, column))
		}
	}
	for _, l := range lookalikes {
		if i := slices.IndexFunc(header, l.name.MatchString); i >= 0 && !slices.Contains(header, l.column) {
			slog.Warn("a column is ignored, because of its name", "header", place, "column", header[i], "expected", l.column)
		}
	}
	return faults
}

var formulaErrors = []string{"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!"}

func readRow(header, cells []string, separator rune) (r row, err error) {
	if len(cells) > len(header) && !blank(cells[len(header):]) {
		return r, fmt.Errorf("%d cells under %d columns; put quotes around a cell that holds %q", len(cells), len(header), separator)
	}
	for i, text := range cells[:min(len(cells), len(header))] {
		switch text, cell := trim(text), r.cell(header[i]); {
		case strings.ContainsRune(text, utf8.RuneError): // which also finds invalid bytes
			return r, errors.New(`the text is not UTF-8; save the file as "CSV UTF-8"`)
		case cell == nil:
		case strings.Contains(text, "\n"):
			return r, fmt.Errorf("the %s runs over several lines; look for a stray quote", header[i])
		case slices.Contains(formulaErrors, text):
			return r, fmt.Errorf("the %s is %s, which a spreadsheet writes where a formula fails", header[i], text)
		default:
			*cell = text
		}
	}
	return r, nil
}

// findHeader returns the header's keys and a reader of the rows below it. The
// separator is the one under which a row names both required columns.
func findHeader(text string) (*csv.Reader, []string) {
	for _, separator := range ",;\t|" {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = separator, -1, separator != '\t', true
		for range maxTitleRows + 1 {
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
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}
