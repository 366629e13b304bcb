package stream

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// The NATS subjects start with these, and go on with escaped names.
const (
	FramesPrefix     = "streamrec.frames."
	DetectionsPrefix = "streamrec.detections."
	StatusPrefix     = "streamrec.status."
)

// Running pipelines listen on these subjects.
const (
	TestSubject     = "streamrec.test"     // takes requests for a test event
	RollCallSubject = "streamrec.rollcall" // any message makes every camera send its status
)

// FramesSubject is where a camera's frames arrive.
func FramesSubject(camera string) string { return FramesPrefix + Escape(camera) }

// Subject is where the event is published.
func (e *Event) Subject() string {
	return DetectionsPrefix + Escape(e.Camera) + "." + Escape(e.Label)
}

// DetectionsFilter matches the events of a camera and label. An empty name matches all.
func DetectionsFilter(camera, label string) string {
	return DetectionsPrefix + tokenOrAny(camera) + "." + tokenOrAny(label)
}

// StatusFilter matches the statuses of a camera, or of all if it is empty.
func StatusFilter(camera string) string { return StatusPrefix + tokenOrAny(camera) }

func tokenOrAny(name string) string {
	if name == "" {
		return "*"
	}
	return Escape(name)
}

// Subject is where the status is published.
func (s *Status) Subject() string { return StatusPrefix + Escape(s.Camera) }

// Escape makes any name safe as one token of a NATS subject, a key-value key
// or a file name. ASCII letters, digits, "-" and "_" stay; every other byte
// becomes "=" and two hexadecimal digits, since keys allow no "%". The empty
// name is "=".
func Escape(name string) string {
	if name == "" {
		return "="
	}
	var b strings.Builder
	for _, c := range []byte(name) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-', c == '_':
			b.WriteByte(c)
		default:
			fmt.Fprintf(&b, "=%02X", c)
		}
	}
	return b.String()
}

// Unescape undoes Escape. Bytes that Escape would have replaced stand for
// themselves, so a publisher may write a name such as 入口 as it is.
func Unescape(token string) (string, error) {
	if token == "=" {
		return "", nil
	}
	var name []byte
	for i, part := range strings.Split(token, "=") {
		if i > 0 {
			c, err := hex.DecodeString(part[:min(2, len(part))])
			if err != nil || len(c) == 0 {
				return "", fmt.Errorf(`name %q: "=" must be followed by two hexadecimal digits`, token)
			}
			name, part = append(name, c...), part[2:]
		}
		name = append(name, part...)
	}
	return string(name), nil
}
