package placement

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"gofs/internal/config"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/namenode/namespace"
	"gofs/namenode/uptime"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

// roundInterval is how often the keeper looks for work. A look at empty queues
// costs a few microseconds.
const roundInterval = 100 * time.Millisecond

// Records is the replicated state, as the keeper needs it.
type Records interface {
	// Peek calls read with this node's committed state. It must not block.
	Peek(read func(*namespace.View)) error
	// Submit applies one of the leader's own commands.
	Submit(context.Context, *metapb.Command) (*metapb.Result, error)
}

// Keeper looks after replicas for one term of one leader.
type Keeper struct {
	registry   *Registry
	records    Records
	credential *auth.Credential
	settings   config.Config
	log        *slog.Logger
	clusterID  string
	term       uint64

	lastDeletion atomic.Uint64 // the sequence number of the last delete order
	progress     progress
	moving       sync.Map // blocks that the balancer has in hand, which repair leaves alone
	balancing    sync.Mutex

	mu    sync.Mutex
	links map[string]*link // by node ID
}

// link is the keeper's line to one datanode.
type link struct {
	addr   string
	client *ipc.Client
	// streams holds a token for each copy that the node is sending.
	streams chan struct{}
}

// KeeperOptions is what a keeper works with.
type KeeperOptions struct {
	Registry *Registry
	Records  Records
	Keys     *auth.Keyring
	Settings config.Config
	Log      *slog.Logger
	// Superblock is as the leader's first command left it.
	Superblock *metapb.Superblock
}

// NewKeeper returns a keeper whose orders carry the superblock's term.
func NewKeeper(options KeeperOptions) *Keeper {
	return &Keeper{
		registry: options.Registry, records: options.Records, credential: options.Keys.Credential(),
		settings: options.Settings, log: options.Log,
		clusterID: options.Superblock.ClusterId, term: options.Superblock.Term, links: map[string]*link{},
	}
}

// Run repairs and deletes until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var work sync.WaitGroup
	repairs, deletions := &repairer{Keeper: k}, &deleter{Keeper: k}
	work.Go(func() { k.inRounds(ctx, func() { repairs.round(ctx) }) })
	k.inRounds(ctx, func() { deletions.round(ctx, &work) })
	work.Wait()

	k.mu.Lock()
	defer k.mu.Unlock()
	for _, link := range k.links {
		link.client.Close()
	}
}

// inRounds calls round again and again, except in safe mode, when nothing moves.
func (k *Keeper) inRounds(ctx context.Context, round func()) {
	uptime.Every(ctx, roundInterval, func() {
		var safeMode bool
		if k.records.Peek(func(view *namespace.View) { safeMode = view.Superblock().SafeMode }) == nil && !safeMode {
			round()
		}
	})
}

func (k *Keeper) linkTo(node *gofspb.Datanode) *link {
	k.mu.Lock()
	defer k.mu.Unlock()
	addr := hostPort(node.Host, node.IpcPort)
	if known := k.links[node.Id]; known != nil {
		if known.addr == addr {
			return known
		}
		known.client.Close()
	}
	k.links[node.Id] = &link{
		addr:    addr,
		client:  ipc.NewClient(ipc.ClientConfig{Addrs: []string{addr}, Credential: k.credential}),
		streams: make(chan struct{}, config.RepairStreams.Get(k.settings)),
	}
	return k.links[node.Id]
}

// address returns the client and the heading for an order to a node.
func (k *Keeper) address(node *gofspb.Datanode) (*ipc.Client, *gofspb.Authority) {
	return k.linkTo(node).client, &gofspb.Authority{ClusterId: k.clusterID, Node: node.Id, Term: k.term}
}

// amend submits changes, and reports whether all of them held.
func (k *Keeper) amend(ctx context.Context, amend *metapb.Amend) (bool, error) {
	if len(amend.Changes)+len(amend.Strays) == 0 {
		return true, nil
	}
	result, err := k.records.Submit(ctx, &metapb.Command{Op: &metapb.Command_Amend{Amend: amend}})
	return result.GetDone(), err
}
