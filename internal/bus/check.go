package bus

import (
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
)

// Check reports what is wrong with the settings under "nats", without using the network.
func Check(settings config.NATS) error {
	var errs []error
	if settings.URL != "" {
		errs = append(errs, CheckURL(settings.URL))
	}
	if (settings.User == "") != (settings.Password == "") {
		errs = append(errs, config.Invalid("nats.user", "user and password go together"))
	}
	if settings.Token != "" && settings.User != "" {
		errs = append(errs, config.Invalid("nats.token", "give a token or a user, not both"))
	}
	if settings.URL == "" && (settings.Creds != "" || settings.TLS != config.NATSTLS{}) {
		errs = append(errs, config.Invalid("nats", "creds and tls are for an external server, so they need its url; the embedded one uses access.cert"))
	}
	if age := settings.Keep.Age; age != 0 && age < time.Minute {
		errs = append(errs, config.Invalid("nats.keep.age", "keep.age %v is under a minute", age))
	}
	if _, err := credentials(settings); err != nil {
		errs = append(errs, err)
	}
	if settings.URL == "" && settings.Listen != "" {
		host, _, err := net.SplitHostPort(settings.Listen)
		switch {
		case err != nil:
			errs = append(errs, config.Invalid("nats.listen", "listen must be HOST:PORT, not %q", settings.Listen))
		case !access.Loopback(host) && !hasUsers(settings) && settings.Token == "" && settings.Password == "":
			errs = append(errs, config.Invalid("nats.listen",
				"listen %s is open to other machines, so it needs a token, or a user and password, or access.users", settings.Listen))
		}
	}
	return errors.Join(errs...)
}

// CheckURL rejects addresses that nats.go would quote in its error, password and all.
func CheckURL(urls config.URL) error {
	for one := range strings.SplitSeq(urls.Reveal(), ",") {
		if one = strings.TrimSpace(one); !strings.Contains(one, "://") {
			one = "nats://" + one
		}
		// An "@" after the host shows that a password's "/", "?" or "#" cut the host short.
		if u, err := url.Parse(one); err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return config.Invalid("nats.url", "%s is not a NATS URL; percent-encode a password in it, or use the password setting", urls)
		}
	}
	return nil
}
