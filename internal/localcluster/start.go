package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"gofs/internal/config"
	"gofs/internal/ready"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
)

const (
	startTimeout = 30 * time.Second
	// othersWait is how long a host's start waits for other hosts to start too.
	othersWait = 3 * time.Second
)

var errTimeout = fmt.Errorf("not ready after %s", startTimeout)

// Start creates or grows the cluster as asked, starts its dead nodes, and returns
// when it takes writes.
func (c *Cluster) Start(ctx context.Context, request Request) error {
	lock, err := c.lockForStart(ctx)
	if err != nil {
		return err
	}
	defer release(lock)
	if err := c.start(ctx, lock, request); err != nil {
		return err
	}
	alive, err := c.holders()
	c.noteOtherVersion(alive)
	return err
}

func (c *Cluster) start(ctx context.Context, lock *os.File, request Request) error {
	layout, err := c.prepare(ctx, request)
	if err != nil {
		return err
	}
	s := &starter{Cluster: c, lock: lock, layout: layout, children: map[string]*child{}}
	err = s.run(ctx)
	// An interrupted start is left marked, for the next command to finish. One that
	// failed is not, so that a broken node does not keep users from the others.
	if layout.Starting && ctx.Err() == nil {
		layout.Starting = false
		err = errors.Join(err, c.home.WriteLayout(layout))
	}
	return err
}

// prepare returns the layout to start, having stopped whatever does not fit it.
func (c *Cluster) prepare(ctx context.Context, request Request) (*config.Layout, error) {
	layout, alive, err := c.survey()
	if err != nil {
		return nil, err
	}
	fresh := layout == nil
	if fresh {
		layout = &config.Layout{Namenodes: make([]config.LocalNode, 1), Datanodes: make([]config.LocalNode, 1)}
	}
	if layout.Host != nil && len(alive) == 0 {
		if err := c.shedRemoved(layout); err != nil {
			return nil, err
		}
	}
	if layout.Host != nil && request.Namenodes > len(layout.Namenodes) {
		return nil, errors.New("a host gets a namenode by `gofs join --namenode`")
	}
	restart, err := request.apply(layout)
	if err != nil {
		return nil, err
	}
	if fresh {
		if err := c.format(layout); err != nil {
			return nil, err
		}
		layout.Starting = true
		return layout, c.home.WriteLayout(layout)
	}
	if err := c.checkNamespace(layout); err != nil {
		return nil, err
	}
	if restart && len(alive) > 0 {
		c.note("restarting %s, since its shape or settings have changed", Subject(layout))
		return layout, c.stop(ctx, alive)
	}
	return layout, c.stop(ctx, c.runningWiped(layout, alive))
}

// runningWiped returns the namenodes that have outlived their directories.
func (c *Cluster) runningWiped(layout *config.Layout, alive holders) (wiped holders) {
	for _, n := range nodesOf(layout) {
		if h, running := alive.find(n.process); running && n.kind == namenodeKind && c.isEmpty(n) {
			wiped = append(wiped, h)
		}
	}
	return wiped
}

// starter is one start under way.
type starter struct {
	*Cluster
	lock     *os.File
	layout   *config.Layout
	children map[string]*child // by process name
}

// run looks for dead nodes on every round, since one that was killed a moment
// ago may have held its lock on the first.
func (s *starter) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errTimeout)
	defer cancel()
	var cluster config.Cluster
	var missing error
	patientUntil := time.Now().Add(othersWait)
	err := poll(ctx, func() (_ bool, err error) {
		if err := s.launchDead(ctx); err != nil {
			return false, err
		}
		// A host's daemon may have renewed its certificate since the last round.
		if cluster, err = s.home.Cluster(s.layout); err != nil {
			return false, err
		}
		nodes := ready.Nodes{Credential: cluster.Credential, Namenodes: s.layout.Addrs(), Others: cluster.Addrs, Datanodes: map[string]string{}}
		for _, n := range s.layout.Datanodes {
			nodes.Datanodes[n.ID] = n.RPC
		}
		if err := nodes.Check(ctx); ctx.Err() == nil {
			missing = err
		}
		if errors.Is(missing, ready.ErrNoMajority) && s.layout.Host != nil && time.Now().After(patientUntil) {
			s.note("this host waits for the others, since most of the namenodes do not answer: %s", strings.Join(cluster.Addrs, ", "))
			return true, nil
		}
		return missing == nil && ctx.Err() == nil, nil
	})
	if errors.Is(err, errTimeout) {
		return fmt.Errorf("%w: %w; see the logs in %s", err, missing, s.home.Path(logsDir))
	} else if err != nil {
		return err
	}
	return s.dismissReplaced(ctx, cluster)
}

// dismissReplaced takes away the votes of namenodes that will never return. The
// group sees to that itself only if the new node got the old one's port.
func (s *starter) dismissReplaced(ctx context.Context, cluster config.Cluster) error {
	if len(s.layout.Replaced) == 0 {
		return nil
	}
	namenode := ipc.NewClient(ipc.ClientConfig{Addrs: cluster.Addrs, Credential: cluster.Credential, Patience: startTimeout})
	defer namenode.Close()
	for _, id := range s.layout.Replaced {
		if _, err := rpc.RemoveNamenode.Call(ctx, namenode, &gofspb.Namenode{Id: id}); err != nil {
			return fmt.Errorf("remove the replaced namenode %s: %w", id, err)
		}
	}
	s.layout.Replaced = nil
	return s.home.WriteLayout(s.layout)
}

// launchDead starts each dead process, or fails if one that it started has ended.
func (s *starter) launchDead(ctx context.Context) error {
	alive, err := s.holders()
	if err != nil {
		return err
	}
	var dead []node
	for _, n := range nodesOf(s.layout) {
		if child, ours := s.children[n.process]; ours {
			if err := child.failure(); err != nil {
				return err
			}
		} else if _, running := alive.find(n.process); !running {
			dead = append(dead, n)
		}
	}
	if len(dead) == 0 {
		return nil
	}
	return s.launch(ctx, dead)
}

// equip gives nodes their IDs and ports, and records those.
func (c *Cluster) equip(ctx context.Context, layout *config.Layout, nodes []node, bound sockets) error {
	for _, n := range nodes {
		if err := c.identify(layout, n); err != nil {
			return err
		}
	}
	if err := c.bind(ctx, nodes, bound); err != nil {
		return err
	}
	return c.home.WriteLayout(layout)
}

func (s *starter) launch(ctx context.Context, nodes []node) error {
	bound := sockets{}
	defer bound.close()
	s.layout.Starting = true
	if err := s.equip(ctx, s.layout, nodes, bound); err != nil {
		return err
	}
	for _, n := range nodes {
		if s.children[n.process] != nil {
			continue
		}
		child, err := s.spawn(n.process, append([]*os.File{s.lock}, bound.of(nodes, n.process)...))
		if err != nil {
			return err
		}
		s.children[n.process] = child
	}
	return nil
}
