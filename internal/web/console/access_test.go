package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/testcluster"
	"gofs/internal/wire/auth"
)

const formType = "application/x-www-form-urlencoded"

func TestTheRootLeadsToPagesThatRunOnlyThemselves(t *testing.T) {
	c := start(t, testcluster.Options{})
	page := browser{c, http.Header{}}.fetch("GET", "/", nil).expect(http.StatusOK, `src="app.js"`)
	for _, want := range []string{"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'"} {
		if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, want) {
			t.Errorf("the policy %q lacks %s", policy, want)
		}
	}
}

func TestCallsNeedAGoodTokenFromTheConsolesOwnSite(t *testing.T) {
	c := start(t, testcluster.Options{})
	c.put("/kept", "secret")
	owner := c.as(c.files.User())
	good := c.token(c.files.User(), time.Hour).Token()
	foreign := auth.NewSecret().Token(auth.Peer{User: c.files.User()}.Claims(time.Hour)).Token()
	for _, bad := range []struct {
		browser
		token string
	}{
		{owner, ""},
		{owner.with("Cookie", "token="+good), ""},
		{owner, "nonsense"},
		{owner, foreign},
		{owner, c.token(c.files.User(), -time.Minute).Token()},
		{owner.with("Origin", "http://127.0.0.1:1"), good},
		{owner.with("Origin", "null"), good},
		{owner.with("Host", "rebound.example").with("Origin", "http://rebound.example"), good},
	} {
		b := bad.with("Authorization", "Bearer "+bad.token)
		if bad.token == "" {
			b.header.Del("Authorization")
		}
		for _, call := range []string{"GET session", "GET cluster", "GET preview", "GET jobs", "POST remove", "PUT upload"} {
			b.call(call, "path", "/kept", "replace", "true", "token", good).expect(http.StatusUnauthorized)
		}
		b.with("Content-Type", formType).send("POST download", "token="+bad.token, "path", "/kept", "token", good).expect(http.StatusUnauthorized)
	}
	owner.call("GET remove", "path", "/kept").expect(http.StatusNotFound)
	c.expectFile("/kept", "secret")
	owner.call("GET preview", "path", "/kept").expect(http.StatusOK, "secret")
}

func TestCallsHaveTheirUsersRightsAlone(t *testing.T) {
	c := start(t, testcluster.Options{})
	c.put("/private/file", "secret", client.Mode(0o600))
	c.put("/closed/file", "secret")
	c.check(c.files.Chmod(t.Context(), "/closed", 0o700))
	ann := c.as("ann")
	ann.call("GET session", "user.name", c.files.User(), "doas", c.files.User()).expect(http.StatusOK, `"user":"ann"`)
	for _, call := range []string{"GET preview", "GET blocks", "GET readable", "POST download", "GET writable", "PUT upload", "POST remove"} {
		ann.call(call, "path", "/private/file", "offset", "0", "replace", "true").expect(http.StatusForbidden, "Permission denied")
	}
	ann.call("POST remove", "path", "/private/file", "forever", "true").expect(http.StatusForbidden)
	ann.call("POST mkdir", "path", "/private/new").expect(http.StatusForbidden)
	ann.call("GET list", "path", "/closed").expect(http.StatusForbidden)
	ann.call("GET stat", "path", "/closed/file").expect(http.StatusForbidden)
	c.expectFile("/private/file", "secret")

	ann.call("POST home").expect(http.StatusOK, `"path":"/user/ann"`)
	ann.send("PUT upload", "mine", "path", "/user/ann/file").expect(http.StatusOK)
	ann.call("GET stat", "path", "/user/ann/file").expect(http.StatusOK, `"owner":"ann"`)
	ann.call("POST remove", "path", "/user/ann/file").expect(http.StatusOK)
	c.as("bob").call("GET trash").expect(http.StatusOK, `"total":0`)
	c.as("bob").call("POST restore", "path", "/user/ann/.Trash/Current/user/ann/file").expect(http.StatusNotFound)
}
