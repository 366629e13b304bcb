package access

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/streamrec/streamrec/config"
)

// TLS loads the certificate. It returns nil if there is none.
func TLS(settings config.Access) (*tls.Config, error) {
	switch {
	case settings.Cert == "" && settings.Key == "":
		return nil, nil
	case settings.Cert == "" || settings.Key == "":
		return nil, config.Invalid("access", "cert and key go together")
	}
	pair, err := KeyPair(settings.Cert, settings.Key)
	if err != nil {
		return nil, config.Invalid("access.cert", "cert and key: %v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// KeyPair loads a certificate and its key from PEM files.
func KeyPair(certFile, keyFile config.Path) (tls.Certificate, error) {
	cert, certErr := config.ReadFile(string(certFile))
	key, keyErr := config.ReadFile(string(keyFile))
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair([]byte(cert), []byte(key))
}

// Authorities loads the certificates to trust from a PEM file.
func Authorities(file config.Path) (*x509.CertPool, error) {
	pem, err := config.ReadFile(string(file))
	if err != nil {
		return nil, fmt.Errorf("ca cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}
