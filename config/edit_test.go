package config

import (
	"testing"
)

func TestSetNumberKeepsTheRest(t *testing.T) {
	for before, after := range map[string]string{
		"":                                 "a:\n  b: {c: 0.9}\n",
		"# only\n":                         "# only\na:\n  b: {c: 0.9}\n",
		"\ufeffx: 1 # one\r\n":             "x: 1 # one\na:\n  b: {c: 0.9}\n",
		"a:  # none yet\nx: 1":             "a:  # none yet\n  b: {c: 0.9}\nx: 1\n",
		"a:\n    # why\n    x: 1\n":        "a:\n    b: {c: 0.9}\n    # why\n    x: 1\n",
		"a:\n  b:\n    c: 0.7 # was 0.7\n": "a:\n  b:\n    c: 0.9 # was 0.7\n",
		`a: {入口: 0.7, "x": 0.7, b: {c: 0.7}}`: `a: {入口: 0.7, "x": 0.7, b: {c: 0.9}}` + "\n",
		"a: {x: {y: 1}}":                    "a: {b: {c: 0.9}, x: {y: 1}}\n",
		"a: {}":                             "a: {b: {c: 0.9}}\n",
		"a: {b: , x: 1}":                    "a: {b: {c: 0.9} , x: 1}\n",
		"a: &s {b: {c: 1}}\nx: *s":          "",
		"x: &s {b: {d: 1}}\na:\n  <<: *s\n": "",
	} {
		got, err := SetNumber(before, 0.9, "a", "b", "c")
		if got != after || (err != nil) != (after == "") {
			t.Errorf("%q gave %q, %v; want %q", before, got, err, after)
		}
	}
}

func TestQuotedTextIsReadBackUnchanged(t *testing.T) {
	for _, text := range []string{"lobby", "null", "007", "Front door", "*", "a: b # c", `"'\`, "入口\n\t\u00a0", "${HOME}", "$${HOME}", "<<"} {
		var errs Errors
		n := (&reader{errs: &errs}).read(Quote(text) + ": " + Quote(text))
		if len(errs) > 0 || n.keys[0].Text != text || n.children[0].text != text {
			t.Errorf("%q, written %s, gave %+v, %v", text, Quote(text), n, errs)
		}
	}
}
