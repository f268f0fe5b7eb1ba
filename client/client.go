package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

// defaultsLife is how long the namenode's defaults are remembered.
const defaultsLife = 10 * time.Second

// Client is a connection to one cluster. It is safe for concurrent use, and a
// program needs only one.
type Client struct {
	cluster   config.Cluster
	settings  config.Config
	user      string
	id        string // names this client to datanodes, and starts its leases' names
	namenode  *ipc.Client
	datanodes *pool

	leases   atomic.Int64 // how many have been named
	homeMade atomic.Bool
	defaults atomic.Pointer[rememberedDefaults]

	// What the servers have shown of themselves so far.
	isGofs, isHDFS atomic.Bool
}

// Option changes how a client connects.
type Option func(*options)

type options struct {
	user     string
	settings config.Config
	cluster  *config.Cluster
}

// WithUser acts as the named user, which gofs allows only the cluster's owner.
// The default is HADOOP_USER_NAME, or else the token's user or the one that runs the program.
func WithUser(name string) Option {
	return func(o *options) { o.user = name }
}

// WithSettings puts settings such as dfs.replication above the configuration's.
func WithSettings(settings map[string]string) Option {
	return func(o *options) { o.settings = settings }
}

// WithCluster is for gofs's own programs, which have found the cluster already.
// No configuration is read.
func WithCluster(cluster config.Cluster) Option {
	return func(o *options) { o.cluster = &cluster }
}

// Connect connects to the cluster that GOFS_ADDR names, or else fs.defaultFS in
// HADOOP_CONF_DIR, or else to the local cluster, which it does not start. The
// context bounds the connecting alone.
func Connect(ctx context.Context, opts ...Option) (*Client, error) {
	return Dial(ctx, "", opts...)
}

// Dial is [Connect] for the cluster at hdfs://host:port. Several namenodes are
// separated by commas.
func Dial(ctx context.Context, url string, opts ...Option) (*Client, error) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	cluster, settings, err := o.locate(url)
	if err != nil {
		return nil, err
	}
	c := &Client{
		cluster:   cluster,
		settings:  settings,
		user:      cmp.Or(o.user, os.Getenv("HADOOP_USER_NAME")),
		id:        "gofs-" + rand.Text(),
		datanodes: newPool(cluster.Credential.ForDatanodes(), config.TransferTimeout.Get(settings)),
	}
	if c.user == "" {
		c.user = cluster.Credential.User()
	}
	c.isGofs.Store(cluster.Credential != nil)
	c.namenode = ipc.NewClient(ipc.ClientConfig{
		Addrs: cluster.Addrs, Credential: cluster.Credential, User: c.user, Patience: config.FailoverPatience.Get(settings),
	})
	if err := c.namenode.Connect(ctx); err != nil {
		c.namenode.Close()
		return nil, err
	}
	return c, nil
}

func (o *options) locate(url string) (config.Cluster, config.Config, error) {
	if o.cluster != nil {
		settings, err := config.Config{}.Merge(o.settings)
		return *o.cluster, settings, err
	}
	settings, err := config.Load()
	if err == nil {
		settings, err = settings.Merge(o.settings)
	}
	if err != nil {
		return config.Cluster{}, nil, err
	}
	cluster, err := config.Locate(settings, url)
	return cluster, settings, err
}

// OpenURL opens the file at hdfs://host:port/path through a client of its own,
// which closes with the file.
func OpenURL(ctx context.Context, url string, opts ...Option) (*File, error) {
	authority, _, isURL := splitURL(url)
	if !isURL {
		return nil, &os.PathError{Op: "open", Path: url, Err: fserr.New(fserr.InvalidPath, "not an hdfs:// URL")}
	}
	c, err := Dial(ctx, "hdfs://"+authority+"/", opts...)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: url, Err: err}
	}
	file, err := c.Open(ctx, url)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	file.ownsClient = true
	return file, nil
}

// Close ends all connections. Calls under way fail with [io/fs.ErrClosed], and
// so do open files, so close every [Writer] first. The error is always nil.
func (c *Client) Close() error {
	c.datanodes.close()
	c.namenode.Close()
	return nil
}

// User returns the name that the client acts under.
func (c *Client) User() string { return c.user }

// URL returns the cluster's address, as hdfs://host:port[,host:port...].
func (c *Client) URL() string { return "hdfs://" + strings.Join(c.cluster.Addrs, ",") }

// Defaults are the values that hold where a caller gives none.
type Defaults struct {
	BlockSize   int64
	Replication int
	// TrashInterval is how long the namenode keeps trash; 0 if it keeps none.
	TrashInterval time.Duration
}

type rememberedDefaults struct {
	Defaults
	expires time.Time
}

// Defaults returns the namenode's defaults, except that the client's own
// dfs.blocksize and dfs.replication come first if they are set.
func (c *Client) Defaults(ctx context.Context) (Defaults, error) {
	if known := c.defaults.Load(); known != nil && time.Now().Before(known.expires) {
		return known.Defaults, nil
	}
	reply, err := rpc.GetServerDefaults.Call(ctx, c.namenode, &hadooppb.Empty{})
	if err != nil {
		return Defaults{}, fmt.Errorf("asking for the cluster's defaults: %w", cause(err, ""))
	}
	defaults := Defaults{
		BlockSize:     reply.Defaults.GetBlockSize(),
		Replication:   int(reply.Defaults.GetReplication()),
		TrashInterval: time.Duration(reply.Defaults.GetTrashMinutes()) * time.Minute,
	}
	if size, set := config.BlockSize.Lookup(c.settings); set {
		defaults.BlockSize = size
	}
	if replication, set := config.Replication.Lookup(c.settings); set {
		defaults.Replication = replication
	}
	c.defaults.Store(&rememberedDefaults{defaults, time.Now().Add(defaultsLife)})
	return defaults, nil
}

// callGofs makes a call that HDFS lacks, and remembers which of the two the
// server is. From HDFS the error is of kind [fserr.NoSuchProtocol].
func callGofs[Request, Reply any](ctx context.Context, c *Client, method ipc.Method[Request, Reply], request *Request) (*Reply, error) {
	if c.isHDFS.Load() {
		return nil, fserr.NoSuchProtocol
	}
	reply, err := method.Call(ctx, c.namenode, request)
	if err == nil {
		c.isGofs.Store(true)
	} else if errors.Is(err, fserr.NoSuchProtocol) {
		c.isHDFS.Store(true)
	}
	return reply, err
}
