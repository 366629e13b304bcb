package bus

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
)

// credentials tries the files now, because a connection that retries for ever
// would hide a mistake in them. nats.go reads them again each time that it
// connects, so renewed ones need no restart.
func credentials(s config.NATS) ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(s.User, s.Password.Reveal()), nats.Token(s.Token.Reveal())}
	if s.Creds != "" {
		text, err := config.ReadFile(string(s.Creds))
		if err != nil {
			return nil, config.Invalid("nats.creds", "creds: %v", err)
		}
		if _, err := nkeys.ParseDecoratedUserNKey([]byte(text)); err != nil {
			return nil, config.Invalid("nats.creds", "%s is not a NATS user's credentials file", s.Creds)
		}
		options = append(options, nats.UserCredentials(string(s.Creds)))
	}
	var (
		trust nats.RootCAsHandler
		pair  nats.TLSCertHandler
	)
	if s.TLS.CA != "" {
		trust = func() (*x509.CertPool, error) { return access.Authorities(s.TLS.CA) }
		if _, err := trust(); err != nil {
			return nil, config.Invalid("nats.tls.ca", "%v", err)
		}
	}
	if s.TLS.Cert+s.TLS.Key != "" {
		if s.TLS.Cert == "" || s.TLS.Key == "" {
			return nil, config.Invalid("nats.tls", "tls.cert and tls.key go together")
		}
		pair = func() (tls.Certificate, error) { return access.KeyPair(s.TLS.Cert, s.TLS.Key) }
		if _, err := pair(); err != nil {
			return nil, config.Invalid("nats.tls.cert", "%s with %s: %v", s.TLS.Cert, s.TLS.Key, err)
		}
	}
	if trust != nil || pair != nil {
		options = append(options, nats.ClientTLSConfig(pair, trust))
	}
	return options, nil
}
