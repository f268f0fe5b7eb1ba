package webhdfs_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"gofs/internal/testcluster"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

func (c *cluster) annsToken(life time.Duration) string {
	return c.Secret().Token(auth.Peer{User: "ann"}.Claims(life)).Token()
}

func TestATokenInTheURLGoesOnToTheDatanode(t *testing.T) {
	c := start(t, testcluster.Options{})
	c.expect("PUT /private?op=CREATE&permission=600 private", 201)
	ann := "&delegation=" + c.annsToken(time.Hour)
	c.expect("PUT /user/ann/f?op=CREATE"+ann+" hers", 201)
	c.expect("GET /user/ann/f?op=GETFILESTATUS", 200, `"owner":"ann"`)
	c.expect("GET /user/ann/f?op=OPEN&user.name=ann"+ann, 200, "hers")

	// The socket is the owner's, who may do all of these.
	c.expect("GET /private?op=OPEN"+ann, 403, exception("AccessControlException"))
	c.expect("GET /?op=LISTSTATUS&user.name=root"+ann, 403, "may not act as")
	c.expect("GET /?op=LISTSTATUS&doas=bob"+ann, 403, "may not act as")
	for token, reason := range map[string]string{
		c.annsToken(-time.Hour): "has expired",
		auth.NewSecret().Token(&gofspb.Claims{User: "ann"}).Token(): "not from this cluster",
		c.annsToken(time.Hour)[:40]:                                 "not a whole gofs token",
		"AAAAAAAA":                                                  "not a user's token",
	} {
		if got := c.expect("GET /?op=LISTSTATUS&delegation="+token, 403, exception("InvalidToken"), reason); strings.Contains(got.body, token) {
			t.Errorf("the refusal quotes the token: %s", got.body)
		}
	}
	c.expect("GET /?op=LISTSTATUS&delegation="+c.Secret().Token(&gofspb.Claims{Kind: gofspb.Claims_INVITATION}).Token(), 401)
}

func TestATokenInAHeaderNeverReachesAURL(t *testing.T) {
	c := start(t, testcluster.Options{})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.Keys().Certificate().AuthorityPEM())
	c.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	token, namenode := c.annsToken(time.Hour), "https://"+c.NamenodeHTTP(0)+"/"
	bearer, file := []string{"Authorization", "Bearer " + token}, namenode+"webhdfs/v1/user/ann/f?op="

	for _, step := range []struct {
		method, op, body string
		status           int
		want             string
	}{
		{"PUT", "CREATE", "hers", 201, ""},
		{"POST", "APPEND", " alone", 200, ""},
		{"GET", "OPEN&offset=1", "", 200, "ers alone"},
		{"GET", "GETFILECHECKSUM", "", 200, "MD5"},
	} {
		next := c.send(step.method, file+step.op, "", bearer...).header.Get("Location")
		if !strings.HasPrefix(next, namenode) || strings.Contains(next, token) {
			t.Fatalf("%s goes on to %q", step.op, next)
		}
		c.send(step.method, next, step.body, bearer...).expect(t, step.op, step.status, step.want)
	}
	c.send("GET", file+"GETFILESTATUS", "", bearer...).expect(t, "its status", 200, `"owner":"ann"`)

	// Whoever asks for the URL can send the header there too.
	var next struct{ Location string }
	check(t, json.Unmarshal([]byte(c.send("GET", file+"OPEN&noredirect=true", "", bearer...).body), &next))
	if want := "https://" + c.DatanodeHTTP(0) + "/webhdfs/v1/user/ann/f?op=OPEN"; next.Location != want {
		t.Fatalf("the URL is %q, want %q", next.Location, want)
	}
	c.send("GET", next.Location, "", bearer...).expect(t, "the datanode", 200, "hers alone")
}
