package camera

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Address is where a camera is, and how to get in.
type Address struct {
	// Timeout bounds each wait for the camera.
	Timeout time.Duration

	url         *url.URL
	fingerprint []byte
}

// ParseAddress reads a URL with one of the given schemes. Its errors quote nothing of it.
//
// People paste passwords into URLs unescaped, so the login is all that comes
// before the last "@". url.Parse would take part of it for the host, and so
// send it to a name server.
func ParseAddress(raw string, schemes []string) (Address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(raw), "://")
	if !slices.Contains(schemes, strings.ToLower(scheme)) {
		return Address{}, fmt.Errorf("the URL must start with %s://", strings.Join(schemes, ":// or "))
	}
	at := strings.LastIndex(rest, "@")
	login := rest[:max(at, 0)]
	user, password, _ := strings.Cut(login, ":")
	if _, query, _ := strings.Cut(login, "?"); strings.Contains(query, "=") || strings.Contains(user, "/") {
		return Address{}, errors.New(`the URL is ambiguous: write an "@" after the host as %40, and put a password into the password setting`)
	}
	u, err := url.Parse(scheme + "://" + rest[at+1:])
	if err != nil || u.Hostname() == "" || u.Fragment != "" {
		return Address{}, fmt.Errorf("the URL must look like %s://HOST:PORT/PATH", schemes[0])
	}
	if login != "" {
		u.User = url.UserPassword(unescape(user), unescape(password))
	}
	return Address{url: u}, nil
}

// URL returns the address with its login.
func (a Address) URL() *url.URL { return new(*a.url) }

// unescape undoes percent-encoding, and takes text that is not so encoded as it stands.
func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// SetLogin replaces the URL's user and password with those that are not empty.
func (a *Address) SetLogin(user, password string) error {
	old, _ := a.url.User.Password()
	user, password = cmp.Or(user, a.url.User.Username()), cmp.Or(password, old)
	switch {
	case user != "":
		a.url.User = url.UserPassword(user, password)
	case password != "":
		return errors.New("a password needs a user")
	}
	return nil
}

// SetFingerprint trusts the TLS certificate with this SHA-256, and no other.
// With none, the certificate must come from an authority that the system trusts.
func (a *Address) SetFingerprint(text string) error {
	if text == "" {
		return nil
	}
	sum, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	switch {
	case err != nil || len(sum) != sha256.Size:
		return errors.New("a fingerprint is 64 hexadecimal digits")
	case a.url.Scheme != "rtsps" && a.url.Scheme != "https":
		return fmt.Errorf("a fingerprint needs TLS, but the URL starts with %s://", a.url.Scheme)
	}
	a.fingerprint = sum
	return nil
}

func (a Address) tlsConfig() *tls.Config {
	if a.fingerprint == nil {
		return &tls.Config{}
	}
	return &tls.Config{
		InsecureSkipVerify: true, // the fingerprint takes the place of the chain and the name
		VerifyConnection: func(state tls.ConnectionState) error {
			if sum := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(sum[:], a.fingerprint) {
				return fmt.Errorf("the camera's certificate has another fingerprint: %x", sum)
			}
			return nil
		},
	}
}

// explainTLS tells how to trust a certificate that was refused.
func explainTLS(err error) error {
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; if it is your camera's, set fingerprint to %x", err, sha256.Sum256(refused.UnverifiedCertificates[0].Raw))
	}
	return err
}

// Hide takes the login and the query out of an error, since libraries and cameras quote URLs.
func (a Address) Hide(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if a.url.User != nil {
		text = strings.ReplaceAll(text, a.url.User.String()+"@", "")
	}
	if a.url.RawQuery != "" {
		text = strings.ReplaceAll(text, "?"+a.url.RawQuery, "")
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}
