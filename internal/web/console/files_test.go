package console_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/testcluster"
	"gofs/internal/web/console"
)

func TestListingsAndBlocksComeInPages(t *testing.T) {
	c := start(t, testcluster.Options{})
	owner := c.as(c.files.User())
	var want, got []string
	for i := range 205 {
		want = append(want, fmt.Sprintf("%03d &#?+%%", i))
		c.check(c.files.MkdirAll(t.Context(), "/many/"+want[i], 0o755))
	}
	var page struct {
		Entries []struct{ Name string }
		Next    string
	}
	for pages := 1; pages == 1 || page.Next != ""; pages++ {
		owner.call("GET list", "path", "/many", "from", page.Next).expect(http.StatusOK, `"total":205`).decode(&page)
		if len(page.Entries) > 100 || pages > 3 {
			t.Fatalf("page %d has %d entries", pages, len(page.Entries))
		}
		for _, entry := range page.Entries {
			got = append(got, entry.Name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages hold %q", got)
	}
	if owner.call("GET list", "path", "/many", "from", "203").decode(&page); len(page.Entries) != 2 {
		t.Errorf("from 203 on there are %v", page.Entries)
	}

	c.put("/blocks", strings.Repeat("x", 101*512+7), client.BlockSize(512))
	var blocks struct {
		Blocks []struct {
			Length   int
			Replicas []string
		}
		Next int
	}
	if owner.call("GET blocks", "path", "/blocks", "offset", "0").decode(&blocks); len(blocks.Blocks) != 100 || blocks.Next != 100*512 {
		t.Errorf("the first page has %d blocks, and the next is at %d", len(blocks.Blocks), blocks.Next)
	}
	owner.call("GET blocks", "path", "/blocks", "offset", "51200").decode(&blocks)
	if b := blocks.Blocks; len(b) != 2 || b[1].Length != 7 || len(b[1].Replicas) != 1 || blocks.Next != 0 {
		t.Errorf("the last page is %+v", blocks)
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	c := start(t, testcluster.Options{})
	c.put("/dir/file", "text")
	owner := c.as(c.files.User())
	for _, name := range []string{"", "dir", "/dir/..", "/dir/.", "/dir/", "hdfs://elsewhere/dir"} {
		owner.call("POST remove", "path", name, "forever", "true").expect(http.StatusBadRequest, "must start with /")
	}
	owner.call("GET stat", "path", "/none").expect(http.StatusNotFound, "/none")
	owner.call("GET list", "path", "/dir", "from", "a/b").expect(http.StatusBadRequest, "a/b")
	owner.call("GET list", "path", "/dir", "from", "..").expect(http.StatusOK, `"entries":[{"name":"file"`)
	owner.call("GET blocks", "path", "/dir/file", "offset", "-1").expect(http.StatusBadRequest, "-1")
	owner.call("GET preview", "path", "/dir").expect(http.StatusConflict, "directory")
	owner.call("POST mkdir", "path", "/a:b").expect(http.StatusBadRequest, "a:b")
	owner.call("POST mkdir", "path", "/dir").expect(http.StatusConflict, "exists")
	c.expectFile("/dir/file", "text")
}

func TestPreviews(t *testing.T) {
	c := start(t, testcluster.Options{})
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(bytes.Repeat([]byte("a"), 1<<20))
	c.check(err)
	c.check(packer.Close())
	type preview struct {
		Text                      string
		Cut, Binary, Decompressed bool
	}
	for name, test := range map[string]struct {
		content string
		want    preview
	}{
		"/empty":    {"", preview{}},
		"/latin1":   {"caf\xe9\n", preview{Text: "caf\uFFFD\n"}},
		"/long":     {strings.Repeat("€", 30000), preview{Text: strings.Repeat("€", 64<<10/3), Cut: true}},
		"/binary":   {"A\x00", preview{Text: "00000000  41 00" + strings.Repeat(" ", 45) + "|A.|\n", Binary: true}},
		"/bomb.gz":  {packed.String(), preview{Text: strings.Repeat("a", 64<<10), Cut: true, Decompressed: true}},
		"/false.gz": {"plain", preview{Text: "plain"}},
	} {
		c.put(name, test.content)
		var got preview
		if c.as("ann").call("GET preview", "path", name).decode(&got); got != test.want {
			t.Errorf("%s: got %.100v, want %.100v", name, got, test.want)
		}
	}
}

func TestUploadsAreWholeAndDownloadsInert(t *testing.T) {
	c := start(t, testcluster.Options{})
	owner := c.as(c.files.User())
	const name = "/\"a\"\r\nSet-Cookie; \u202eé.html"
	page := "<script>alert(1)</script>" + strings.Repeat("x", 1<<20)
	owner.call("GET writable", "path", name).expect(http.StatusOK, `"exists":false`)
	owner.send("PUT upload", "old", "path", name).expect(http.StatusOK)
	owner.call("GET writable", "path", name).expect(http.StatusOK, `"exists":true`)
	owner.send("PUT upload", "new", "path", name).expect(http.StatusConflict, "exists")
	c.expectFile(name, "old")
	owner.send("PUT upload", page, "path", name, "replace", "true").expect(http.StatusOK)

	form := owner.with("Authorization", "").with("Content-Type", formType)
	got := form.send("POST download", "token="+c.token("ann", time.Hour).Token(), "path", name).expect(http.StatusOK)
	kind, params, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	c.check(err)
	if got.body != page || kind != "attachment" || params["filename"] != `"a"??Set-Cookie; ?é.html` ||
		got.header.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("got %d bytes with %q", len(got.body), got.header)
	}

	// The body ends early, and the reply shows that the namenode is done with it.
	conn, err := net.Dial("tcp", c.NamenodeHTTP(0))
	c.check(err)
	defer func() { c.check(conn.Close()) }()
	_, err = fmt.Fprintf(conn, "PUT %sapi/upload?path=/cut HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: 9\r\n\r\nhalf",
		console.Path, owner.header.Get("Authorization"))
	c.check(err)
	c.check(conn.(*net.TCPConn).CloseWrite())
	_, err = io.ReadAll(conn)
	c.check(err)
	owner.call("GET stat", "path", "/cut").expect(http.StatusNotFound)
}

func TestTheTrashRestoresTheChosenVersion(t *testing.T) {
	c := start(t, testcluster.Options{})
	owner := c.as(c.files.User())
	const name = "/data/[a]*"
	for _, content := range []string{"first", "second"} {
		c.put(name, content)
		owner.call("GET removal", "path", name).expect(http.StatusOK, `"trash":true`)
		owner.call("POST remove", "path", name).expect(http.StatusOK)
	}
	owner.call("GET trash", "filter", "other").expect(http.StatusOK, `"total":0`)
	var trash struct {
		Entries []struct {
			Entry    struct{ Path string }
			Original string
		}
	}
	if owner.call("GET trash", "filter", "[a]").decode(&trash); len(trash.Entries) != 2 || trash.Entries[0].Original != name {
		t.Fatalf("the trash holds %+v", trash)
	}
	places := []string{trash.Entries[0].Entry.Path, trash.Entries[1].Entry.Path}
	slices.Sort(places)
	owner.call("POST restore", "path", places[0]).expect(http.StatusOK)
	owner.call("POST restore", "path", places[1]).expect(http.StatusConflict, "exists again")
	c.expectFile(name, "first")

	owner.call("GET removal", "path", places[1]).expect(http.StatusOK, `"trash":false`)
	owner.call("POST remove", "path", places[1]).expect(http.StatusBadRequest, "cannot go to the trash")
	owner.call("POST remove", "path", places[1], "forever", "true").expect(http.StatusOK)
	owner.call("GET trash").expect(http.StatusOK, `"total":0`)
}
