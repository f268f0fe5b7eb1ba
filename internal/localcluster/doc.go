// Package localcluster starts, inspects and stops the cluster that lives in
// GOFS_HOME, or this host's nodes of a cluster that spans hosts:
//
//	cluster.json     the shape, addresses and settings ([config.Layout])
//	secret           the root of the cluster's keys; a host has it only to run a namenode
//	host.pem         a host's certificate and key, which its daemon renews
//	namenodes        where a host last knew the namenodes to be
//	namenode-1/ ...  each node's data
//	set-aside/       the data of nodes that were removed, or replaced by a restore
//	logs/NAME.log    each process's standard error
//	locks/NAME       locked by that process while it lives; holds its version
//	start.lock       locked by whoever is starting or stopping processes
//
// No process ID is ever stored. The kernel says who holds a lock, so nothing
// goes stale after kill -9 or a reboot, and no stranger is ever signalled.
//
// A start takes start.lock, binds the ports of the dead nodes, records them, and
// runs this same program as a daemon for each. The daemon inherits the bound
// sockets, so no port can be lost in between, and start.lock, which it closes
// once it holds its own lock. A daemon is therefore never invisible, even if
// the command that launched it is killed.
package localcluster
