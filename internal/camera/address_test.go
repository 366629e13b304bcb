package camera

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

const awkward = "p@ss#/:%[,"

var schemes = []string{"rtsp", "rtsps"}

func TestLoginsInURLs(t *testing.T) {
	for _, c := range []struct{ raw, user, password, rest string }{
		{"rtsp://cam/live?channel=1", "", "", "rtsp://cam/live?channel=1"},
		{" RTSP://admin:" + awkward + "@cam:8554/live ", "admin", awkward, "rtsp://cam:8554/live"},
		{"rtsp://" + url.UserPassword("a@b", awkward).String() + "@[::1]/live", "a@b", awkward, "rtsp://[::1]/live"},
		{"rtsp://admin:123/x?y@cam/", "admin", "123/x?y", "rtsp://cam/"},
		{"rtsp://admin@cam/a%40b", "admin", "", "rtsp://cam/a%40b"},
	} {
		a, err := ParseAddress(c.raw, schemes)
		if err != nil {
			t.Fatalf("%s: %v", c.raw, err)
		}
		user := a.url.User
		password, _ := user.Password()
		if a.url.User = nil; user.Username() != c.user || password != c.password || a.url.String() != c.rest {
			t.Errorf("%s: got %q, %q and %s", c.raw, user.Username(), password, a.url)
		}
	}
}

func TestBadURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, raw := range []string{
		"admin:secret@cam", "http://admin:secret@cam", "rtsp://admin:secret@", "rtsp://admin:secret",
		"rtsp://cam/live?password=secret@1", "rtsp://cam/secret@1", "rtsp://admin:secret@cam/%zz", "rtsp://cam/?p=a#secret",
	} {
		if _, err := ParseAddress(raw, schemes); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}

func TestHideTakesSecretsOutOfErrors(t *testing.T) {
	a, err := ParseAddress("rtsp://admin:"+awkward+"@cam/live?token=secret", schemes)
	if err != nil {
		t.Fatal(err)
	}
	if got := a.Hide(fmt.Errorf("parse %q: bad", a.url)); got.Error() != `parse "rtsp://cam/live": bad` {
		t.Errorf("got %v", got)
	}
}

func FuzzAPasswordNeverBecomesTheHost(f *testing.F) {
	for _, password := range []string{awkward, "80/x", "a@b/c", "a?b", "?a=b", "%"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		if a, err := ParseAddress("rtsp://admin:"+password+"@cam/live", schemes); err == nil && a.url.Host+a.url.RequestURI() != "cam/live" {
			t.Errorf("got %s", a.url)
		}
	})
}
