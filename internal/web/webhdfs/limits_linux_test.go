package webhdfs_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"

	"gofs/internal/config"
	"gofs/internal/testcluster"
)

func TestConnectionsAreLimited(t *testing.T) {
	c := start(t, testcluster.Options{Settings: config.Config{config.MaxClientConnections.Name: "2", config.MaxUnidentified.Name: "32"}})
	var silent []net.Conn
	for range 100 {
		conn, err := net.Dial("tcp", c.DatanodeHTTP(0))
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		silent = append(silent, conn)
	}
	if _, err := silent[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest silent connection got %v", err)
	}
	for i, want := range []int{http.StatusOK, http.StatusOK, http.StatusServiceUnavailable} {
		response, err := http.ReadResponse(bufio.NewReader(c.begin(http.MethodGet, "/?op=GETFILESTATUS", "Accept: */*")), nil)
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode != want {
			t.Errorf("connection %d got %s", i, response.Status)
		}
	}
}
