package dataset

import (
	"fmt"

	"github.com/streamrec/streamrec/internal/model"
)

// docs/limits.md states these.
const (
	// maxTextSize and maxLine are the most bytes in a manifest or a split list, and in one of its lines.
	maxTextSize = 64 << 20
	maxLine     = 64 << 10
	// maxTitleRows is how many rows may lie above a manifest's header.
	maxTitleRows = 20
	maxClips     = 500_000
	maxFolds     = 1000
	// maxLabel is the most bytes in a label. Escaped, it fits a NATS subject beside a camera's name.
	maxLabel = 256
	// maxFaults keeps a manifest that is wrong on every line from filling the screen.
	maxFaults = 20
)

func tooManyClips(source string) error {
	return fmt.Errorf("%s: over the limit of %d clips", source, maxClips)
}

func (s *Set) checkLabelCount() error {
	if len(s.Labels) > model.MaxLabels {
		return fmt.Errorf("%s: %d labels are over the limit of %d", s.Source, len(s.Labels), model.MaxLabels)
	}
	return nil
}
