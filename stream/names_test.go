package stream

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestEscapeIsSafeAndReversible(t *testing.T) {
	safe := regexp.MustCompile(`^[-\w=]+$`)
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))
		token := Escape(name)
		if back, err := Unescape(token); !safe.MatchString(token) || err != nil || back != name {
			t.Fatalf("%q became %q, and then %q, %v", name, token, back, err)
		}
	})
}

func TestSubjects(t *testing.T) {
	e := Event{Camera: "Front door.1", Label: "*"}
	if got, want := e.Subject(), "streamrec.detections.Front=20door=2E1.=2A"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if name, err := Unescape("入口"); name != "入口" || err != nil {
		t.Errorf("an unescaped name gave %q, %v", name, err)
	}
	for _, token := range []string{"a=", "a=4", "a=zz", "=="} {
		if name, err := Unescape(token); err == nil {
			t.Errorf("%q gave %q", token, name)
		}
	}
}
