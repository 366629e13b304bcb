package bus

import (
	"github.com/nats-io/nats-server/v2/server"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
	"github.com/streamrec/streamrec/stream"
)

// logins lets the site's users into the embedded server, each with their right.
type logins struct {
	settings config.NATS
	// own is the token of this process's connection.
	own config.Secret
}

// listenOnly is what the rights alerts and view allow. Frames on NATS have no
// masks, and whoever may publish a request can have its answer sent to any subject.
var listenOnly = server.Permissions{
	Publish:   &server.SubjectPermission{Deny: []string{">"}},
	Subscribe: &server.SubjectPermission{Allow: []string{stream.DetectionsPrefix + ">", stream.StatusPrefix + ">"}},
}

func (l logins) Check(client server.ClientAuthentication) bool {
	given, s := client.GetOpts(), l.settings
	if access.Same(l.own, given.Token) || access.Same(s.Token, given.Token) || given.Username == s.User && access.Same(s.Password, given.Password) {
		return true
	}
	right, ok := access.Login(*s.Access, given.Username, given.Password)
	if ok && right != config.Administer {
		client.RegisterUser(&server.User{Username: given.Username, Permissions: &listenOnly})
	}
	return ok
}

func hasUsers(settings config.NATS) bool {
	return settings.Access != nil && len(settings.Access.Users) > 0
}

// secure adds the site's users and certificate to the embedded server's options.
func secure(options *server.Options, settings config.NATS, own config.Secret) (err error) {
	if hasUsers(settings) {
		options.CustomClientAuthentication = logins{settings, own}
	}
	if settings.Access != nil {
		options.TLSConfig, err = access.TLS(*settings.Access)
	}
	return err
}
