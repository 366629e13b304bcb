package config

import (
	"strings"
)

// Secret is a password or token. It prints as asterisks. In a pipeline it is
// text, "${VARIABLE}", or {file: PATH}.
type Secret string

const hidden = "***"

// Reveal returns the secret itself.
func (s Secret) Reveal() string { return string(s) }

// String hides the secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return hidden
}

// GoString hides the secret from %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText hides the secret from encoders and logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// URL is an address that may hold credentials. It is given like a Secret, and
// prints without its user, password and query.
type URL string

// Reveal returns the whole address.
func (u URL) Reveal() string { return string(u) }

// String returns what is safe to show. It does not parse the address, because
// people paste passwords with "/", "#" and "@" into one unescaped.
func (u URL) String() string {
	scheme, rest, ok := strings.Cut(string(u), "://")
	if ok {
		scheme += "://"
	} else {
		scheme, rest = "", scheme
	}
	at := strings.LastIndex(rest, "@")
	if query := strings.Index(rest, "?"); query >= 0 && query < at && strings.Contains(rest[query:at], "=") {
		// The "@" may be in a password in the query, or the "?" in one before the host.
		return scheme + hidden
	}
	rest, _, _ = strings.Cut(rest[at+1:], "?")
	return scheme + rest
}

// GoString hides the credentials from %#v.
func (u URL) GoString() string { return u.String() }

// MarshalText hides the credentials from encoders and logs.
func (u URL) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// Path names a file. A relative one starts at the pipeline file's folder.
type Path string
