package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Suggest returns the end of a message about an unknown word: the known word
// that it probably misspells, or else all of them.
func Suggest(word string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	best, least := "", max(2, len(word)/3)+1
	for _, k := range known {
		if k != word && norm.NFC.String(k) == norm.NFC.String(word) {
			return fmt.Sprintf("; %q looks the same but encodes its accents differently, so copy that", k)
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(k)); d < least && d < len(k) {
			best, least = k, d
		}
	}
	if best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; choose from " + strings.Join(known, ", ")
}
