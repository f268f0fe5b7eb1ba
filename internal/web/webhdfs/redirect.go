package webhdfs

import (
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gofs/client"
	"gofs/internal/fserr"
	"gofs/internal/web"
)

// secondStepParam marks the URL by which a namenode sends a caller back to itself.
// Hadoop's HttpFS does the same.
const secondStepParam = "data"

func (c *call) isSecondStep() bool { return c.isBearer() && c.query.Get(secondStepParam) == "true" }

// redirect is the first of an operation's two steps.
func (c *call) redirect(place func(*call) ([]string, error)) error {
	best, err := place(c)
	if err != nil {
		return err
	}
	addr, query := c.r.Host, maps.Clone(c.query)
	if c.isBearer() && !c.noRedirect {
		// For a datanode the token would have to go in the URL, and so into the caller's logs.
		query.Set(secondStepParam, "true")
	} else if addr, err = c.chooseDatanode(best); err != nil {
		return err
	}
	for _, spent := range []string{"op", "noredirect", "excludedatanodes"} {
		query.Del(spent)
	}
	// Java's client adds "&offset=" to this, so there is always a query.
	location := strings.TrimSuffix(web.Scheme(c.r)+"://"+addr+prefix+escapePath(c.path)+"?op="+c.op+"&"+query.Encode(), "&")
	if c.noRedirect {
		return c.reply("Location", location, nil)
	}
	c.w.Header().Set("Location", location)
	sendEmpty(c.w, http.StatusTemporaryRedirect)
	return nil
}

// escapePath leaves nothing that a client might take for syntax, not even a "+".
func escapePath(name string) string {
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(name))
}

// chooseDatanode takes one of best if it can. Any other does the work by way of
// the network.
func (c *call) chooseDatanode(best []string) (httpAddr string, err error) {
	nodes, err := c.files.Datanodes(c.ctx)
	if err != nil {
		return "", err
	}
	failed := strings.Split(c.query.Get("excludedatanodes"), ",")
	nodes = slices.DeleteFunc(nodes, func(node client.Datanode) bool {
		host, _, _ := net.SplitHostPort(node.HTTPAddr)
		return node.Dead || node.HTTPAddr == "" || slices.Contains(failed, node.HTTPAddr) || slices.Contains(failed, host)
	})
	if len(nodes) == 0 {
		return "", fserr.NoDatanodes
	}
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	distance := func(node client.Datanode) int {
		switch {
		case !node.Writable: // it may have stopped
			return 2
		case !slices.Contains(best, node.HTTPAddr):
			return 1
		default:
			return 0
		}
	}
	return slices.MinFunc(nodes, func(a, b client.Datanode) int { return distance(a) - distance(b) }).HTTPAddr, nil
}

func (c *call) anywhere() ([]string, error) { return nil, nil }

// existing asks for no locations, which need a right to read that appending does not.
func (c *call) existing() ([]string, error) {
	_, err := c.files.Stat(c.ctx, c.path)
	return nil, err
}

func (c *call) nearOffset() ([]string, error) {
	return c.holders(func(size int64) (int64, error) {
		if c.offset > 0 && c.offset >= size {
			return 0, fserr.New(fserr.Other, "%s: offset %d is out of the range [0, %d)", c.path, c.offset, size)
		}
		return c.offset, nil
	})
}

func (c *call) nearEnd() ([]string, error) {
	return c.holders(func(size int64) (int64, error) { return max(size-1, 0), nil })
}

// holders returns the datanodes that hold one byte of the file.
func (c *call) holders(pick func(size int64) (offset int64, err error)) (httpAddrs []string, err error) {
	err = c.withFile(func(file *client.File) error {
		offset, err := pick(file.Size())
		if err != nil {
			return err
		}
		blocks, err := file.BlockLocations(offset, 1)
		for _, block := range blocks {
			for _, replica := range block.Replicas {
				httpAddrs = append(httpAddrs, replica.HTTPAddr)
			}
		}
		return err
	})
	return httpAddrs, err
}
