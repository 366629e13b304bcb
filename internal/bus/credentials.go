package bus

import (
	"crypto/tls"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/streamrec/streamrec/config"
)

// credentials tries the files now, because a connection that retries for ever
// would hide a mistake in them. nats.go reads them again each time that it
// connects, so renewed ones need no restart.
func credentials(s config.NATS) ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(s.User, s.Password.Reveal()), nats.Token(s.Token.Reveal())}
	if s.Creds != "" {
		text, err := os.ReadFile(string(s.Creds))
		if err != nil {
			return nil, config.Invalid("nats.creds", "creds: %v", err)
		}
		if _, err := nkeys.ParseDecoratedUserNKey(text); err != nil {
			return nil, config.Invalid("nats.creds", "%s is not a NATS user's credentials file", s.Creds)
		}
		options = append(options, nats.UserCredentials(string(s.Creds)))
	}
	if s.TLS.CA != "" {
		trust := nats.RootCAs(string(s.TLS.CA))
		if err := trust(new(nats.Options)); err != nil {
			return nil, config.Invalid("nats.tls.ca", "%v", err)
		}
		options = append(options, trust)
	}
	if s.TLS.Cert+s.TLS.Key != "" {
		if _, err := loadPair(s.TLS); err != nil {
			return nil, err
		}
		options = append(options, nats.ClientCert(string(s.TLS.Cert), string(s.TLS.Key)))
	}
	return options, nil
}

func loadPair(s config.NATSTLS) (tls.Certificate, error) {
	if s.Cert == "" || s.Key == "" {
		return tls.Certificate{}, config.Invalid("nats.tls", "tls.cert and tls.key go together")
	}
	pair, err := tls.LoadX509KeyPair(string(s.Cert), string(s.Key))
	if err != nil {
		err = config.Invalid("nats.tls.cert", "%s with %s: %v", s.Cert, s.Key, err)
	}
	return pair, err
}
