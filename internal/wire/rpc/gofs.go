package rpc

import (
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

var (
	files    = ipc.Protocol{Name: "gofs.Files", Rank: auth.Believed}
	status   = ipc.Protocol{Name: "gofs.Status", Rank: auth.Believed, Local: true}
	admin    = ipc.Protocol{Name: "gofs.Admin", Rank: auth.Node}
	session  = ipc.Protocol{Name: "gofs.Session", Rank: auth.User}
	joining  = ipc.Protocol{Name: "gofs.Joining", Rank: auth.Invited}
	liveness = ipc.Protocol{Name: "gofs.Liveness", Rank: auth.Node, Local: true}
	reports  = ipc.Protocol{Name: "gofs.Reports", Rank: auth.Node}
	orders   = ipc.Protocol{Name: "gofs.Orders", Rank: auth.Node}
)

// What a gofs namenode offers clients beyond HDFS, which answers these with
// NoSuchProtocol.
var (
	BeginUpload   = method[gofspb.BeginUploadRequest, gofspb.BeginUploadReply](files, "beginUpload")
	PublishUpload = change[gofspb.PublishUploadRequest, hadooppb.Empty](files, "publishUpload")
	AbortUpload   = method[gofspb.AbortUploadRequest, hadooppb.Empty](files, "abortUpload")
	MakeHome      = method[hadooppb.Empty, hadooppb.Empty](files, "makeHome")
	// ListDatanodes is the leader's ClusterStatus, once it has heard from datanodes.
	ListDatanodes = method[hadooppb.Empty, gofspb.ClusterStatus](files, "listDatanodes")
)

// Looking at the cluster and changing its shape.
var (
	ClusterStatus  = method[hadooppb.Empty, gofspb.ClusterStatus](status, "clusterStatus")
	AddNamenode    = change[gofspb.Namenode, hadooppb.Empty](admin, "addNamenode")
	RemoveNamenode = change[gofspb.Namenode, hadooppb.Empty](admin, "removeNamenode")
	// LeaderStatus is ClusterStatus as the leader sees it.
	LeaderStatus    = method[hadooppb.Empty, gofspb.ClusterStatus](admin, "leaderStatus")
	ChangeDatanode  = change[gofspb.DatanodeChange, hadooppb.Empty](admin, "changeDatanode")
	CountDependents = method[gofspb.Datanode, gofspb.Dependents](admin, "countDependents")
	Balance         = change[gofspb.BalanceRequest, gofspb.BalanceReply](admin, "balance")
)

// Who gets in.
var (
	CreateToken  = change[gofspb.TokenRequest, gofspb.TokenReply](admin, "createToken")
	ListGrants   = method[hadooppb.Empty, gofspb.Grants](admin, "listGrants")
	Revoke       = change[gofspb.RevokeRequest, hadooppb.Empty](admin, "revoke")
	ChangePolicy = change[gofspb.PolicyChange, hadooppb.Empty](admin, "changePolicy")
	GetAuthority = method[hadooppb.Empty, gofspb.AuthorityCertificate](status, "getAuthority")
	// SignIn returns a short-lived token of the caller's own, which ends with the caller's.
	SignIn = change[hadooppb.Empty, gofspb.TokenReply](session, "signIn")
	// Join takes a join secret and nothing else, and RenewCertificate a host's present certificate.
	Join             = change[gofspb.CertificateRequest, gofspb.CertificateReply](joining, "join")
	RenewCertificate = change[gofspb.CertificateRequest, gofspb.CertificateReply](admin, "renewCertificate")
)

// BackupStream opens a connection on which the leader sends a backup of the
// metadata: one gzip stream, whose checksum shows that it came whole.
const BackupStream = "bkup"

// From datanodes: heartbeats go to every namenode, reports through any to the leader.
var (
	Heartbeat = method[gofspb.Heartbeat, gofspb.HeartbeatReply](liveness, "heartbeat")
	Report    = method[gofspb.Report, hadooppb.Empty](reports, "report")
)

// From the leader to a datanode.
var (
	InspectReplicas = method[gofspb.InspectOrder, gofspb.InspectReply](orders, "inspectReplicas")
	DeleteReplicas  = method[gofspb.DeleteOrder, hadooppb.Empty](orders, "deleteReplicas")
	CopyReplica     = method[gofspb.CopyOrder, hadooppb.Empty](orders, "copyReplica")
	FenceReplica    = method[gofspb.FenceOrder, gofspb.Replica](orders, "fenceReplica")
	SealReplica     = method[gofspb.SealOrder, gofspb.Replica](orders, "sealReplica")
)
