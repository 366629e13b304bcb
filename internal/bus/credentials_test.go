package bus

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/testnats"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, data []byte) config.Path {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Path(path)
}

func selfSigned(t *testing.T) config.NATSTLS {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert := write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))}))
	key := write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	return config.NATSTLS{CA: cert, Cert: cert, Key: key}
}

func admitted(settings config.NATS) bool {
	conn, err := DialWith(settings, quiet)
	conn.Close()
	return err == nil
}

func TestAServerMayDemandACertificate(t *testing.T) {
	files := selfSigned(t)
	pair, clients := must(tls.LoadX509KeyPair(string(files.Cert), string(files.Key))), x509.NewCertPool()
	clients.AddCert(pair.Leaf)
	url := testnats.Start(t, func(o *server.Options) {
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	}).URL
	own := config.NATSTLS{Cert: files.Cert, Key: files.Key}
	if !admitted(config.NATS{URL: url, TLS: files}) || admitted(config.NATS{URL: url, TLS: own}) {
		t.Error("the authority makes no difference")
	}
	t.Setenv("NATS_CA", string(files.CA))
	if !admitted(config.NATS{URL: url, TLS: own}) || admitted(config.NATS{URL: url}) {
		t.Error("the certificate makes no difference")
	}
}

func TestAServerMayDemandACredentialsFile(t *testing.T) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	accounts, id := new(server.MemAccResolver), must(account.PublicKey())
	if err := accounts.Store(id, must(jwt.NewAccountClaims(id).Encode(operator))); err != nil {
		t.Fatal(err)
	}
	url := testnats.Start(t, func(o *server.Options) {
		o.JetStream, o.TrustedKeys, o.AccountResolver = false, []string{must(operator.PublicKey())}, accounts
	}).URL
	creds := write(t, must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
	if !admitted(config.NATS{URL: url, Creds: creds}) || admitted(config.NATS{URL: url}) {
		t.Error("the file makes no difference")
	}
}

func TestBadFilesAreNamedAndNotQuoted(t *testing.T) {
	bad := write(t, []byte("hunter2"))
	for _, settings := range []config.NATS{
		{Creds: bad}, {Creds: bad + ".missing"}, {TLS: config.NATSTLS{CA: bad}}, {TLS: config.NATSTLS{Cert: bad, Key: bad}},
	} {
		settings.URL = "nats://127.0.0.1:1"
		if text := fmt.Sprint(Check(settings)); !strings.Contains(text, string(bad)) || strings.Contains(text, "hunter2") {
			t.Errorf("%+v gave %s", settings, text)
		}
	}
}
