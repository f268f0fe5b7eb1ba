// Package console serves a namenode's web console: the pages in static, which a
// browser runs as they are, and the JSON calls that they make.
//
// The pages hold no data, so anyone may load them. Each call names its user by a
// token that the page adds itself. There is no cookie, so a request that another
// site makes has nobody's rights. A call then acts through a client with that
// user's rights alone, and the namenode checks them as it does for any client.
package console

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"sync"

	"gofs/internal/config"
	"gofs/internal/web"
	"gofs/internal/web/clients"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
)

// Path is where the console is on a namenode's HTTP port.
const Path = "/console/"

//go:embed static
var static embed.FS

// pageHeaders let the pages run their own files and nothing else. Trusted Types
// make it an error to assign a string to innerHTML and its like.
var pageHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy": "same-origin",
	"Referrer-Policy":            "same-origin", // with none at all, a form's Origin would be null
}

// Options say which namenode a console runs in.
type Options struct {
	Server   *web.Server
	Keys     *auth.Keyring
	Settings config.Config
	// Addr is the namenode's RPC address.
	Addr string
	// Status returns the namenode's own view, from which throughput is sampled.
	Status func() (*gofspb.ClusterStatus, error)
}

// Console is the console of one namenode.
type Console struct {
	options    Options
	clients    *clients.Pool
	throughput throughput
	stop       context.CancelFunc
	sampling   sync.WaitGroup
}

// Add adds the console to a namenode's HTTP server. Close it once that has stopped.
func Add(options Options) *Console {
	ctx, stop := context.WithCancel(context.Background())
	c := &Console{options: options, clients: clients.NewPool(options.Keys, options.Settings), stop: stop}
	options.Server.Handle("", http.RedirectHandler(Path, http.StatusFound))
	options.Server.Handle("console", c.routes())
	c.sampling.Go(func() { c.throughput.follow(ctx, options.Status) })
	return c
}

// Close ends the sampling, and the connections to the cluster.
func (c *Console) Close() {
	c.stop()
	c.sampling.Wait()
	c.clients.Close()
}

func (c *Console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+Path, pages())
	for _, route := range []struct {
		method, name string
		answer       answer
	}{
		{"GET", "session", (*call).session},
		{"GET", "cluster", (*call).cluster},

		{"GET", "stat", atPath((*call).stat)},
		{"GET", "list", atPath((*call).list)},
		{"GET", "preview", withFile((*call).preview)},
		{"GET", "blocks", withFile((*call).blocks)},
		{"POST", "home", (*call).makeHome},
		{"POST", "mkdir", atPath((*call).mkdir)},

		{"GET", "readable", withFile((*call).readable)},
		{"POST", "download", withFile((*call).download)},
		{"GET", "writable", atPath((*call).writable)},
		{"PUT", "upload", atPath((*call).upload)},

		{"GET", "removal", atPath((*call).removal)},
		{"POST", "remove", atPath((*call).remove)},
		{"GET", "trash", (*call).listTrash},
		{"POST", "restore", atPath((*call).restore)},

		{"GET", "jobs", (*call).listJobs},
		{"GET", "job", (*call).job},
		{"GET", "logs", (*call).jobLogs},
		{"POST", "kill", (*call).killJob},
	} {
		mux.Handle(route.method+" "+Path+"api/"+route.name, c.handler(route.answer))
	}
	return mux
}

func pages() http.HandlerFunc {
	root, _ := fs.Sub(static, "static") // fails only for a malformed name
	files := http.StripPrefix(Path, http.FileServerFS(root))
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range pageHeaders {
			w.Header().Set(name, value)
		}
		files.ServeHTTP(w, r)
	}
}
