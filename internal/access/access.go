// Package access decides who may use the HTTP listener and the embedded NATS server.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamrec/streamrec/config"
)

// MinPassword is the least number of characters in a password. Length stands in
// for a lock-out, with which a stranger could shut the operator out.
const MinPassword = 12

var rights = []config.Right{config.Alerts, config.View, config.Administer}

// Includes says whether someone who has one right may do what needs another.
func Includes(has, needs config.Right) bool {
	return slices.Index(rights, has) >= slices.Index(rights, needs)
}

// Check reports what is wrong with the settings under "access".
func Check(settings config.Access) error {
	var errs []error
	for name, user := range settings.Users {
		key := "access.users." + name
		if name == "" || strings.Contains(name, ":") {
			errs = append(errs, config.Invalid(key, "user %q: a name cannot be empty or hold a colon", name))
		}
		if utf8.RuneCountInString(user.Password.Reveal()) < MinPassword {
			errs = append(errs, config.Invalid(key+".password", "user %q needs a password of at least %d characters", name, MinPassword))
		}
		if user.Right == "" {
			errs = append(errs, config.Invalid(key, "user %q needs a right: alerts, view or administer", name))
		}
	}
	_, err := TLS(settings)
	return errors.Join(append(errs, err)...)
}

// Login returns a user's right, if the password is theirs.
func Login(settings config.Access, name, password string) (config.Right, bool) {
	user, known := settings.Users[name]
	if !Same(user.Password, password) || !known {
		return "", false
	}
	return user.Right, true
}

// Same compares a guess with a secret in a time that tells nothing of either. An empty secret matches nothing.
func Same(secret config.Secret, guess string) bool {
	a, b := sha256.Sum256([]byte(secret.Reveal())), sha256.Sum256([]byte(guess))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}

// Loopback says whether a host name or address can only be this machine.
func Loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
