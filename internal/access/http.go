package access

import (
	"context"
	"net/http"
	"net/url"

	"github.com/streamrec/streamrec/config"
)

type rightKey struct{}

// Guard keeps other sites' pages out, and finds each request's right for Need.
// Where there are no users, whoever is on this machine administers.
func Guard(settings config.Access, next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")

		right := config.Administer
		if len(settings.Users) > 0 {
			name, password, _ := r.BasicAuth()
			right, _ = Login(settings, name, password)
		} else if !Loopback((&url.URL{Host: r.Host}).Hostname()) {
			// Any site can point its own name at 127.0.0.1, and is then of the same origin.
			http.Error(w, "open this page as localhost or 127.0.0.1, or set access.users", http.StatusForbidden)
			return
		}
		// A link from elsewhere may open the page, but may not set the API to work.
		if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.URL.Path != "/" {
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), rightKey{}, right)))
	}))
}

// RightOf returns the right that Guard found, which is empty for a stranger.
func RightOf(r *http.Request) config.Right {
	right, _ := r.Context().Value(rightKey{}).(config.Right)
	return right
}

// Need passes on the requests that have a right.
func Need(right config.Right, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch has := RightOf(r); {
		case has == "":
			w.Header().Set("WWW-Authenticate", `Basic realm="streamrec", charset="UTF-8"`)
			http.Error(w, "the user or password is wrong or missing", http.StatusUnauthorized)
		case !Includes(has, right):
			http.Error(w, "this needs the right "+string(right), http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
