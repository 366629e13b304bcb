package config

import "regexp"

// slip is a usual mistake, known by the look of its text.
type slip struct {
	look   *regexp.Regexp
	advice string
}

// syntaxSlips explain a syntax error, from its line.
var syntaxSlips = []slip{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("\u00a0"), "the line has a non-breaking space; type a plain one"},
	{regexp.MustCompile(`[\[{].*[^"']\$\{`), `inside { } or [ ], put "${VARIABLE}" in quotes`},
	{regexp.MustCompile("^ *```"), "remove the code fence that was copied with the pipeline"},
	{regexp.MustCompile(`^ *\*`), `put a pattern that starts with "*" in quotes`},
	{regexp.MustCompile(`^ *[\w-]+:\S`), `put a space after ":"`},
}

// pasteSlips come with text from a word processor or a web page. YAML takes them for part of an unquoted key or value.
var pasteSlips = []slip{
	{regexp.MustCompile(`^[“”„‘’].*[“”‘’]$`), "these quotes are curly; type straight ones"},
	{regexp.MustCompile(`^` + invisible + `|` + invisible + `$`), "this starts or ends with a non-breaking space or an invisible mark; remove it"},
}

const invisible = `[\p{Zs}\x{200b}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2060}\x{feff}]`

// advise returns the advice of the first slip that text shows, or "".
func advise(slips []slip, text string) string {
	for _, s := range slips {
		if s.look.MatchString(text) {
			return s.advice
		}
	}
	return ""
}
