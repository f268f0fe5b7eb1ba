package webhdfs_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"gofs/client"
	"gofs/datanode"
	"gofs/internal/testcluster"
	"gofs/internal/web/webhdfs"
	"gofs/namenode"
)

// These tests are Linux's alone, since no other system says who owns a socket.

type cluster struct {
	*testcluster.Cluster
	t     *testing.T
	files *client.Client
	http  *http.Client // follows no redirect by itself
}

func start(t *testing.T, options testcluster.Options) *cluster {
	t.Parallel()
	options.OnNamenode = func(c *testcluster.Cluster, s *namenode.Server) {
		t.Cleanup(webhdfs.Add(webhdfs.Options{Server: s.HTTP(), Keys: c.Keys(), Settings: c.Settings(), Namenodes: c.Addrs}).Close)
	}
	options.OnDatanode = func(c *testcluster.Cluster, s *datanode.Server) {
		t.Cleanup(webhdfs.Add(webhdfs.Options{
			Server: s.HTTP(), Keys: c.Keys(), Settings: c.Settings(), Namenodes: c.Addrs, Datanode: s.Node(),
		}).Close)
	}
	c := &cluster{Cluster: testcluster.Start(t, options), t: t, http: &http.Client{
		Transport:     new(http.Transport),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var err error
	c.files, err = client.Connect(t.Context(), client.WithCluster(c.Config()))
	check(t, err)
	t.Cleanup(func() { check(t, c.files.Close()) })
	return c
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (c *cluster) url(target string) string {
	return "http://" + c.NamenodeHTTP(0) + "/webhdfs/v1" + target
}

// send makes one request. Each header is a name and then a value.
func (c *cluster) send(method, url, body string, headers ...string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	check(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := c.http.Do(request)
	check(c.t, err)
	data, err := io.ReadAll(response.Body)
	check(c.t, err)
	check(c.t, response.Body.Close())
	return reply{response.StatusCode, response.Header, string(data)}
}

// do takes both steps of a line such as "PUT /a?op=CREATE and the body".
func (c *cluster) do(line string) reply {
	c.t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	target, body, _ := strings.Cut(rest, " ")
	got := c.send(method, c.url(target), "")
	if got.status == http.StatusTemporaryRedirect {
		got = c.send(method, got.header.Get("Location"), body)
	}
	return got
}

// expect does a line, and looks for each of wants in the reply.
func (c *cluster) expect(line string, status int, wants ...string) reply {
	c.t.Helper()
	got := c.do(line)
	got.expect(c.t, line, status, wants...)
	return got
}

func (r reply) expect(t *testing.T, what string, status int, wants ...string) {
	t.Helper()
	if r.status != status {
		t.Errorf("%.200s: status %d, want %d: %.500s", what, r.status, status, r.body)
	}
	for _, want := range wants {
		if !strings.Contains(r.body, want) {
			t.Errorf("%.200s: expected %s in %.2000s", what, want, r.body)
		}
	}
	if strings.HasPrefix(r.body, "{") && (r.header.Get("Content-Type") != "application/json" || !json.Valid([]byte(r.body))) {
		t.Errorf("%.200s: %s is no JSON to Java: %.500s", what, r.header.Get("Content-Type"), r.body)
	}
}

func (c *cluster) expectFile(name, want string) {
	c.t.Helper()
	if got, err := c.files.ReadFile(c.t.Context(), name); string(got) != want || err != nil {
		c.t.Errorf("%s holds %.100q, %v; want %.100q", name, got, err, want)
	}
}

// begin sends a datanode the head of a request, and leaves the rest to the caller.
func (c *cluster) begin(method, target, header string) *net.TCPConn {
	c.t.Helper()
	conn, err := net.Dial("tcp", c.DatanodeHTTP(0))
	check(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%s /webhdfs/v1%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", method, target, header)
	check(c.t, err)
	return conn.(*net.TCPConn)
}

func exception(name string) string { return `"exception":"` + name + `"` }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
