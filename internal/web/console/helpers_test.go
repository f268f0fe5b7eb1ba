package console_test

import (
	"encoding/json/v2"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/engine/scheduler"
	"gofs/internal/testcluster"
	"gofs/internal/web/console"
	"gofs/internal/wire/auth"
	"gofs/namenode"
)

// The pages themselves are tested in a browser, from package interop.

type cluster struct {
	*testcluster.Cluster
	t     *testing.T
	files *client.Client // the superuser's
}

func start(t *testing.T, options testcluster.Options) *cluster {
	t.Parallel()
	options.OnNamenode = func(c *testcluster.Cluster, s *namenode.Server) {
		t.Cleanup(console.Add(console.Options{Server: s.HTTP(), Keys: c.Keys(), Settings: c.Settings(), Addr: s.Addr(), Status: s.Status}).Close)
		s.WhileLeading(scheduler.New(scheduler.Options{IPC: s.IPC(), Addr: s.Addr(), Keys: c.Keys(), Log: slog.New(slog.DiscardHandler)}).Lead)
	}
	c := &cluster{Cluster: testcluster.Start(t, options), t: t}
	var err error
	c.files, err = client.Connect(t.Context(), client.WithCluster(c.Config()))
	c.check(err)
	t.Cleanup(func() { c.check(c.files.Close()) })
	return c
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) put(name, content string, options ...client.CreateOption) {
	c.t.Helper()
	c.check(c.files.WriteFile(c.t.Context(), name, []byte(content), options...))
}

func (c *cluster) expectFile(name, want string) {
	c.t.Helper()
	if got, err := c.files.ReadFile(c.t.Context(), name); string(got) != want || err != nil {
		c.t.Errorf("%q holds %.100q, %v; want %.100q", name, got, err, want)
	}
}

func (c *cluster) token(user string, life time.Duration) *auth.Credential {
	return c.Secret().Token(auth.Peer{User: user}.Claims(life))
}

// browser sends requests as a page of the first namenode's console does.
type browser struct {
	c      *cluster
	header http.Header
}

func (c *cluster) as(user string) browser {
	return browser{c, http.Header{"User-Agent": {"Mozilla/5.0"}, "Origin": {"http://" + c.NamenodeHTTP(0)}}}.
		with("Authorization", "Bearer "+c.token(user, time.Hour).Token())
}

func (b browser) with(name, value string) browser {
	b.header = b.header.Clone()
	b.header.Set(name, value)
	return b
}

type reply struct {
	t      *testing.T
	what   string
	status int
	header http.Header
	body   string
}

func (b browser) fetch(method, target string, body io.Reader) reply {
	c := b.c
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, "http://"+c.NamenodeHTTP(0)+target, body)
	c.check(err)
	request.Header, request.Host = b.header, b.header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	data, err := io.ReadAll(response.Body)
	c.check(err)
	c.check(response.Body.Close())
	return reply{c.t, method + " " + target, response.StatusCode, response.Header, string(data)}
}

// send makes a call such as "PUT upload". Each parameter is a name and then a value.
func (b browser) send(call, body string, params ...string) reply {
	b.c.t.Helper()
	method, name, _ := strings.Cut(call, " ")
	query := url.Values{}
	for i := 0; i < len(params); i += 2 {
		query.Set(params[i], params[i+1])
	}
	return b.fetch(method, console.Path+"api/"+name+"?"+query.Encode(), strings.NewReader(body))
}

func (b browser) call(call string, params ...string) reply {
	b.c.t.Helper()
	return b.send(call, "", params...)
}

func (r reply) expect(status int, wants ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%.200s: status %d, want %d: %.500s", r.what, r.status, status, r.body)
	}
	for _, want := range wants {
		if !strings.Contains(r.body, want) {
			r.t.Errorf("%.200s: expected %s in %.2000s", r.what, want, r.body)
		}
	}
	return r
}

func (r reply) decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.expect(http.StatusOK).body), into, json.MatchCaseInsensitiveNames(true)); err != nil {
		r.t.Fatal(err)
	}
}
