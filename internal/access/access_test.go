package access_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/access"
)

func TestGuard(t *testing.T) {
	const password = "p@ss#/:%[, 入口"
	users := config.Access{Users: map[string]config.User{
		"pager": {Password: password, Right: config.Alerts},
		"guard": {Password: password, Right: config.View},
		"anna":  {Password: password, Right: config.Administer},
	}}
	for name, c := range map[string]struct {
		access                                 config.Access
		method, host, path, origin, site, user string
		wrong                                  bool
		want                                   int
	}{
		"loopback":                  {want: 200},
		"localhost":                 {host: "localhost:8420", want: 200},
		"IPv6 loopback":             {host: "[::1]:8420", want: 200},
		"a rebound name":            {host: "other.example:8420", want: 403},
		"a name like localhost":     {host: "localhost.other.example", want: 403},
		"its own form":              {method: "POST", origin: "http://127.0.0.1:8420", want: 200},
		"another site's form":       {method: "POST", origin: "http://other.example", want: 403},
		"another port's form":       {method: "POST", origin: "http://127.0.0.1:3000", want: 403},
		"another site's image":      {site: "cross-site", want: 403},
		"another site's link":       {site: "cross-site", path: "/", want: 200},
		"no login":                  {access: users, want: 401},
		"a wrong password":          {access: users, user: "anna", wrong: true, want: 401},
		"an unknown user":           {access: users, user: "bob", want: 401},
		"too low a right":           {access: users, user: "pager", want: 403},
		"the right, under any name": {access: users, user: "guard", host: "cameras.example", want: 200},
		"a higher right":            {access: users, user: "anna", want: 200},
		"a login in another's form": {access: users, user: "anna", method: "POST", origin: "http://other.example", want: 403},
	} {
		r := httptest.NewRequest(c.method, "http://"+cmp.Or(c.host, "127.0.0.1:8420")+cmp.Or(c.path, "/api/x"), nil)
		r.Header.Set("Origin", c.origin)
		r.Header.Set("Sec-Fetch-Site", c.site)
		if c.wrong {
			r.SetBasicAuth(c.user, password+"x")
		} else if c.user != "" {
			r.SetBasicAuth(c.user, password)
		}
		w := httptest.NewRecorder()
		access.Guard(c.access, access.Need(config.View, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))).ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%s: got %d %s, want %d", name, w.Code, w.Body, c.want)
		}
	}
}

func TestCheckNamesEachMistakeAndNoPassword(t *testing.T) {
	err := access.Check(config.Access{Cert: "cert.pem", Users: map[string]config.User{"a:b": {Password: "hunter2"}}})
	for _, want := range []string{"colon", "at least 12 characters", "needs a right", "cert and key go together"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
