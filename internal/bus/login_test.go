package bus_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
)

// borrowCertificate writes the certificate of httptest, which names 127.0.0.1, and returns what trusts it.
func borrowCertificate(t *testing.T, to *config.Access) *tls.Config {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	path := filepath.Join(t.TempDir(), "both.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	to.Cert, to.Key = config.Path(path), config.Path(path)
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	return &tls.Config{RootCAs: roots}
}

func TestUsersHaveTheirRightsOverTLS(t *testing.T) {
	const password = "p@ss#/:%[,long"
	site := config.Access{Users: map[string]config.User{}}
	for _, right := range []config.Right{config.Alerts, config.View, config.Administer} {
		site.Users[string(right)] = config.User{Password: password, Right: right}
	}
	trust := borrowCertificate(t, &site)
	b, err := bus.Open(config.NATS{Listen: "127.0.0.1:0", Access: &site}, t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	for _, login := range [][2]string{{"", ""}, {"view", "wrong"}, {"nobody", password}} {
		if _, err := nats.Connect(b.URL, nats.Secure(trust), nats.UserInfo(login[0], login[1])); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("%q: got %v", login, err)
		}
	}
	for user := range site.Users {
		conn, err := nats.Connect(b.URL, nats.Secure(trust), nats.UserInfo(user, password), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		// Messages keep their order, so what comes first shows whether the one before it was let through.
		heard, spoken := make(chan *nats.Msg, 8), make(chan *nats.Msg, 8)
		_, err1 := conn.ChanSubscribe("streamrec.frames."+user, heard)
		_, err2 := conn.ChanSubscribe("streamrec.detections."+user+".fight", heard)
		_, err3 := b.ChanSubscribe("streamrec.status."+user, spoken)
		if err := errors.Join(err1, err2, err3, b.Flush(), conn.Publish("streamrec.status."+user, []byte("forged")), conn.Flush(),
			b.Publish("streamrec.status."+user, []byte("real")), b.Publish("streamrec.frames."+user, []byte("frame")),
			b.Publish("streamrec.detections."+user+".fight", []byte("event"))); err != nil {
			t.Fatal(err)
		}
		want := map[chan *nats.Msg]string{heard: "event", spoken: "real"}
		if user == string(config.Administer) {
			want = map[chan *nats.Msg]string{heard: "frame", spoken: "forged"}
		}
		for messages, text := range want {
			select {
			case m := <-messages:
				if string(m.Data) != text {
					t.Errorf("%s: got %s, want %s", user, m.Data, text)
				}
			case <-time.After(time.Minute):
				t.Fatalf("%s: no %s", user, text)
			}
		}
	}
}
