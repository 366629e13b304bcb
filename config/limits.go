package config

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// MaxFileSize is the most bytes in a pipeline file, or in a secret's.
const MaxFileSize = 4 << 20

// The YAML library takes some hundred bytes for each token, copies the keys above a value
// for each value, and is quadratic in a mapping's keys. docs/limits.md states these.
const (
	maxMarks   = 500_000
	maxDepth   = 32
	maxKeys    = 20_000
	maxKeySize = 1024
	// maxValues counts what an alias stands for each time that it is used.
	maxValues = 1_000_000
)

// marks are the characters at which a token can start or end.
const marks = "\n-?:,[]{}#&*!|>'\"%"

func countMarks(text string) (n int) {
	for _, mark := range marks {
		n += strings.Count(text, string(mark))
	}
	return n
}

// checkShape reports the first token at which a document grows too deep or too wide to parse.
func (r *reader) checkShape(tokens token.Tokens) bool {
	type block struct{ column, keys int }
	var blocks []block
	brackets := 0
	for _, t := range tokens {
		start := t
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.MappingValueType:
			if t.Prev == nil {
				continue
			}
			if start = t.Prev; len(start.Value) > maxKeySize {
				r.errs.Add(r.at(start), "this key is over the limit of %d bytes", maxKeySize)
				return false
			}
			fallthrough
		case token.SequenceEntryType, token.MappingKeyType:
			if brackets > 0 {
				continue
			}
			for len(blocks) > 0 && blocks[len(blocks)-1].column > start.Position.Column {
				blocks = blocks[:len(blocks)-1]
			}
			if len(blocks) == 0 || blocks[len(blocks)-1].column < start.Position.Column {
				blocks = append(blocks, block{column: start.Position.Column})
			}
			if b := &blocks[len(blocks)-1]; t.Type != token.SequenceEntryType {
				if b.keys++; b.keys > maxKeys {
					r.errs.Add(r.at(start), "over the limit of %d keys in one place", maxKeys)
					return false
				}
			}
		}
		if len(blocks)+brackets > maxDepth {
			r.errs.Add(r.at(start), "nested deeper than the limit of %d levels", maxDepth)
			return false
		}
	}
	return true
}
