package config

import "time"

// Settings that bound what callers may cost a node of either kind.
var (
	MaxConnections = declare("gofs.connections.max", "16384", integer(1, 1<<20),
		"Connections of identified clients to one port. Those of nodes, and of the owner's `gofs`, are not counted.")
	MaxClientConnections = declare("gofs.connections.max-per-client", "4096", integer(1, 1<<20),
		"Connections to one port that one user may have from one address.")
	MaxUnidentified = declare("gofs.connections.max-unidentified", "2048", integer(1, 1<<20),
		"Connections to one port whose caller is not known yet. Past that, the address with the most loses its oldest.")
	RPCIdleTimeout = declare("gofs.rpc.idle-timeout", "1h", duration(time.Second, time.Millisecond),
		"How long a client may make no call before the node hangs up. Clients connect again when they need to.")
	AuditSize = declare("gofs.audit.size", "512m", size(0),
		"The most disk space that a node's [audit log](monitoring.md#the-audit-log) takes; 0 turns it off.")
)
