// Package teach turns what operators have labelled into a data set, and that into a better model.
package teach

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/stream"
)

// Manifest is the file of a data set that "streamrec train" is given.
const Manifest = "clips.csv"

// ErrNoClips means that there is nothing to learn from.
var ErrNoClips = errors.New("no labelled clip is stored; label an event that has a clip, or add one")

// WriteSet gives write each labelled clip, and then the Manifest.
func WriteSet(ctx context.Context, a *archive.Archive, write func(name string, data []byte) error) error {
	records, err := a.Records(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"path", "label", "start", "end"}}
	for _, id := range slices.Sorted(maps.Keys(records.Examples)) {
		footage, err := a.Stat(ctx, id+archive.ClipSuffix)
		var clip []byte
		if err == nil {
			clip, err = a.Read(ctx, footage.Name)
		}
		if errors.Is(err, archive.ErrNotFound) {
			continue // its camera did not record, or it was erased
		} else if err != nil {
			return err
		}
		name := stream.Escape(id) + archive.ClipSuffix
		if err := write(name, clip); err != nil {
			return err
		}
		label := records.Examples[id].Label
		if IsFormula(label) {
			label = " " + label // A spreadsheet then takes it for text, and training drops the space.
		}
		row := []string{name, label, "", ""}
		if footage.To > footage.From {
			row[2], row[3] = strconv.FormatFloat(footage.From, 'f', 2, 64), strconv.FormatFloat(footage.To+0.01, 'f', 2, 64)
		}
		rows = append(rows, row)
	}
	if len(rows) == 1 {
		return ErrNoClips
	}
	var manifest bytes.Buffer
	if err := csv.NewWriter(&manifest).WriteAll(rows); err != nil {
		return err
	}
	return write(Manifest, manifest.Bytes())
}

// IsFormula says whether a spreadsheet might evaluate a cell.
func IsFormula(cell string) bool { return strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 }
