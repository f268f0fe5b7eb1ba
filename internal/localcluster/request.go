package localcluster

import (
	"errors"
	"fmt"
	"maps"

	"gofs/internal/config"
)

// The most nodes of a local cluster. Beyond these a number is likely a typo, and
// would fill the machine with processes for good.
const (
	MaxNamenodes = 9
	MaxDatanodes = 100
)

// Request says what a start should change. The zero value changes nothing.
type Request struct {
	// Namenodes and Datanodes are the numbers wanted, or 0 for no change. Asking
	// for either gives each node a process of its own.
	Namenodes, Datanodes int
	// Settings are added to the remembered ones. An empty value forgets one.
	Settings config.Config
}

// apply changes the layout, and says whether running processes no longer fit it.
func (r Request) apply(layout *config.Layout) (restart bool, err error) {
	if layout.Host != nil && (r.Namenodes > 1 || r.Datanodes > 1) {
		return false, errors.New("a host runs at most one namenode and one datanode; `gofs invite` says how to add hosts")
	}
	nodes := len(nodesOf(layout))
	if layout.Namenodes, err = grow(layout.Namenodes, r.Namenodes, MaxNamenodes, namenodeKind); err != nil {
		return false, err
	}
	if layout.Datanodes, err = grow(layout.Datanodes, r.Datanodes, MaxDatanodes, datanodeKind); err != nil {
		return false, err
	}
	settings := config.Config{}
	maps.Copy(settings, layout.Settings)
	maps.Copy(settings, r.Settings)
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	if _, err := (config.Config{}).Merge(settings); err != nil {
		return false, err
	}
	perNode := layout.ProcessPerNode || r.Namenodes != 0 || r.Datanodes != 0
	if layout.Host != nil {
		perNode, restart = false, nodes != len(nodesOf(layout))
	}
	restart = restart || perNode != layout.ProcessPerNode || !maps.Equal(settings, layout.Settings)
	layout.ProcessPerNode, layout.Settings = perNode, settings
	return restart, nil
}

func grow(nodes []config.LocalNode, want, limit int, kind kind) ([]config.LocalNode, error) {
	switch {
	case want == 0:
		return nodes, nil
	case want < 0 || want > limit:
		return nil, fmt.Errorf("a local cluster has from 1 to %d %ss, not %d", limit, kind, want)
	case want < len(nodes):
		return nil, fmt.Errorf("the local cluster has %d %ss and cannot shrink to %d, which could lose data; `gofs admin` takes nodes out safely", len(nodes), kind, want)
	}
	return append(nodes, make([]config.LocalNode, want-len(nodes))...), nil
}
