package sinks

import (
	"crypto/tls"
	"net/url"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/internal/camera"
)

// endpoint holds the settings that all sinks on the network have.
type endpoint struct {
	URL      config.URL    `yaml:"url" doc:"The receiver's address. It may hold a user and password." is:"required"`
	User     string        `yaml:"user" doc:"The user, in place of the one in url."`
	Password config.Secret `yaml:"password" doc:"The password, in place of the one in url."`
	CA       config.Path   `yaml:"ca" doc:"PEM certificates to trust for TLS, in place of the system's."`
	Timeout  time.Duration `yaml:"timeout" doc:"How long one attempt may take." min:"100ms"`
}

var defaultEndpoint = endpoint{Timeout: 15 * time.Second}

// resolve returns the URL with its login, and how to secure it. Of the two schemes, the second uses TLS.
func (e endpoint) resolve(plain, secure string) (*url.URL, *tls.Config, error) {
	a, err := camera.ParseAddress(e.URL.Reveal(), []string{plain, secure})
	if err != nil {
		return nil, nil, config.Invalid("url", "%v", err)
	}
	if err := a.SetLogin(e.User, e.Password.Reveal()); err != nil {
		return nil, nil, config.Invalid("password", "%v", err)
	}
	switch u := a.URL(); {
	case u.Scheme == plain && e.CA != "":
		return nil, nil, config.Invalid("ca", "ca needs a url that starts with %s://", secure)
	case u.Scheme == plain:
		return u, nil, nil
	case e.CA == "":
		return u, &tls.Config{}, nil
	}
	roots, err := access.Authorities(e.CA)
	if err != nil {
		return nil, nil, config.Invalid("ca", "%v", err)
	}
	return a.URL(), &tls.Config{RootCAs: roots}, nil
}
