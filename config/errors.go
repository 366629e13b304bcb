package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Position is a place in a pipeline file. Line is 0 for a value from elsewhere,
// such as a flag, which File then names.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is one mistake in a pipeline.
type Error struct {
	Position
	Message string
}

// Errors is all the mistakes in a pipeline. It prints one to a line.
type Errors []Error

// These keep a file that is no pipeline from filling the screen.
const (
	maxErrors  = 200
	maxMessage = 1000 // characters
)

// Add records a mistake, unless it is already known, or there are too many.
func (e *Errors) Add(at Position, format string, args ...any) {
	if len(*e) >= maxErrors {
		return
	}
	message := fmt.Sprintf(format, args...)
	if utf8.RuneCountInString(message) > maxMessage {
		message = fmt.Sprintf("%.*s…", maxMessage, message)
	}
	if err := (Error{at, message}); !slices.Contains(*e, err) {
		*e = append(*e, err)
	}
}

// Err returns the mistakes in the order of the file, or nil if there are none.
func (e Errors) Err() error {
	if len(e) == 0 {
		return nil
	}
	slices.SortStableFunc(e, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return e
}

func (e Errors) Error() string {
	var lines []string
	for _, err := range e {
		lines = append(lines, err.String()+": "+err.Message)
	}
	if len(e) >= maxErrors {
		lines = append(lines, fmt.Sprintf("the list stops at %d mistakes", maxErrors))
	}
	return strings.Join(lines, "\n")
}

// KeyError is a component's objection to one of its settings.
type KeyError struct {
	Key     string
	Message string
}

func (e *KeyError) Error() string { return e.Message }

// Invalid returns an error that is reported at the line and column of key, a
// dotted path such as "labels.fight" or "masks.0". The message stands alone, as
// in "hop 3s is longer than window 2s". Report several with errors.Join.
func Invalid(key, format string, args ...any) error {
	return &KeyError{key, fmt.Sprintf(format, args...)}
}
