// Package rpc lists every call that gofs makes or answers, with its message
// types and who may make it.
package rpc

import (
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/proto/hadooppb"
)

// All has every method, without its types, for tests that must miss none.
var All []ipc.Method[hadooppb.Empty, hadooppb.Empty]

func method[Request, Reply any](protocol ipc.Protocol, name string) ipc.Method[Request, Reply] {
	All = append(All, ipc.Method[hadooppb.Empty, hadooppb.Empty]{Protocol: protocol, Name: name})
	return ipc.Method[Request, Reply]{Protocol: protocol, Name: name}
}

// change declares a method whose every call goes into the audit log. The steps of
// a write do not: the call that gives the file its name, or opens it, stands for them.
func change[Request, Reply any](protocol ipc.Protocol, name string) ipc.Method[Request, Reply] {
	audited := method[Request, Reply](protocol, name)
	audited.Change = true
	return audited
}

var (
	// Client is Hadoop's protocol between clients and namenodes.
	Client = ipc.Protocol{Name: ipc.ClientProtocol, Rank: auth.Believed}
	// clientDatanode admits anyone, and its handlers ask for a block token.
	clientDatanode = ipc.Protocol{Name: ipc.DatanodeProtocol}
)

// Reading the namespace.
var (
	GetFileInfo        = method[hadooppb.PathRequest, hadooppb.StatusReply](Client, "getFileInfo")
	GetFileLinkInfo    = method[hadooppb.PathRequest, hadooppb.StatusReply](Client, "getFileLinkInfo")
	GetLocatedFileInfo = method[hadooppb.LocatedStatusRequest, hadooppb.StatusReply](Client, "getLocatedFileInfo")
	GetListing         = method[hadooppb.ListingRequest, hadooppb.ListingReply](Client, "getListing")
	GetBlockLocations  = method[hadooppb.LocationsRequest, hadooppb.LocationsReply](Client, "getBlockLocations")
	GetContentSummary  = method[hadooppb.PathRequest, hadooppb.ContentSummaryReply](Client, "getContentSummary")
	GetQuotaUsage      = method[hadooppb.PathRequest, hadooppb.QuotaUsageReply](Client, "getQuotaUsage")
	CheckAccess        = method[hadooppb.CheckAccessRequest, hadooppb.Empty](Client, "checkAccess")
	IsFileClosed       = method[hadooppb.PathRequest, hadooppb.BoolReply](Client, "isFileClosed")
	GetServerDefaults  = method[hadooppb.Empty, hadooppb.ServerDefaultsReply](Client, "getServerDefaults")
	GetFsStats         = method[hadooppb.Empty, hadooppb.FsStatsReply](Client, "getFsStats")
)

// Changing the namespace.
var (
	Mkdirs         = change[hadooppb.MkdirsRequest, hadooppb.BoolReply](Client, "mkdirs")
	Rename         = change[hadooppb.RenameRequest, hadooppb.BoolReply](Client, "rename")
	Rename2        = change[hadooppb.Rename2Request, hadooppb.Empty](Client, "rename2")
	Delete         = change[hadooppb.DeleteRequest, hadooppb.BoolReply](Client, "delete")
	SetPermission  = change[hadooppb.SetPermissionRequest, hadooppb.Empty](Client, "setPermission")
	SetOwner       = change[hadooppb.SetOwnerRequest, hadooppb.Empty](Client, "setOwner")
	SetTimes       = change[hadooppb.SetTimesRequest, hadooppb.Empty](Client, "setTimes")
	SetReplication = change[hadooppb.SetReplicationRequest, hadooppb.BoolReply](Client, "setReplication")
	Truncate       = change[hadooppb.TruncateRequest, hadooppb.BoolReply](Client, "truncate")
	Concat         = change[hadooppb.ConcatRequest, hadooppb.Empty](Client, "concat")
)

// Quotas, access control lists and extended attributes.
var (
	SetQuota         = change[hadooppb.SetQuotaRequest, hadooppb.Empty](Client, "setQuota")
	GetACLStatus     = method[hadooppb.PathRequest, hadooppb.AclStatusReply](Client, "getAclStatus")
	SetACL           = change[hadooppb.AclRequest, hadooppb.Empty](Client, "setAcl")
	ModifyACLEntries = change[hadooppb.AclRequest, hadooppb.Empty](Client, "modifyAclEntries")
	RemoveACLEntries = change[hadooppb.AclRequest, hadooppb.Empty](Client, "removeAclEntries")
	RemoveDefaultACL = change[hadooppb.AclRequest, hadooppb.Empty](Client, "removeDefaultAcl")
	RemoveACL        = change[hadooppb.AclRequest, hadooppb.Empty](Client, "removeAcl")
	GetXattrs        = method[hadooppb.XattrsRequest, hadooppb.XattrsReply](Client, "getXAttrs")
	ListXattrs       = method[hadooppb.PathRequest, hadooppb.XattrsReply](Client, "listXAttrs")
	SetXattr         = change[hadooppb.XattrRequest, hadooppb.Empty](Client, "setXAttr")
	RemoveXattr      = change[hadooppb.XattrRequest, hadooppb.Empty](Client, "removeXAttr")
)

// SetErasureCodingPolicy is called by MapReduce, to ask for plain replicas.
var SetErasureCodingPolicy = method[hadooppb.ErasureCodeRequest, hadooppb.Empty](Client, "setErasureCodingPolicy")

// Writing a file.
var (
	Create                 = change[hadooppb.CreateRequest, hadooppb.StatusReply](Client, "create")
	Append                 = change[hadooppb.AppendRequest, hadooppb.AppendReply](Client, "append")
	AddBlock               = method[hadooppb.AddBlockRequest, hadooppb.BlockReply](Client, "addBlock")
	AbandonBlock           = method[hadooppb.AbandonBlockRequest, hadooppb.Empty](Client, "abandonBlock")
	Fsync                  = method[hadooppb.FsyncRequest, hadooppb.Empty](Client, "fsync")
	Complete               = method[hadooppb.CompleteRequest, hadooppb.BoolReply](Client, "complete")
	RenewLease             = method[hadooppb.RenewLeaseRequest, hadooppb.Empty](Client, "renewLease")
	RecoverLease           = change[hadooppb.RecoverLeaseRequest, hadooppb.BoolReply](Client, "recoverLease")
	UpdateBlockForPipeline = method[hadooppb.NewStampRequest, hadooppb.BlockReply](Client, "updateBlockForPipeline")
	UpdatePipeline         = method[hadooppb.UpdatePipelineRequest, hadooppb.Empty](Client, "updatePipeline")
	GetAdditionalDatanode  = method[hadooppb.AdditionalDatanodeRequest, hadooppb.BlockReply](Client, "getAdditionalDatanode")
	ReportBadBlocks        = method[hadooppb.BadBlocksRequest, hadooppb.Empty](Client, "reportBadBlocks")
)

// Administration.
var (
	SetSafeMode       = method[hadooppb.SafeModeRequest, hadooppb.BoolReply](Client, "setSafeMode")
	GetDatanodeReport = method[hadooppb.DatanodeReportRequest, hadooppb.DatanodeReportReply](Client, "getDatanodeReport")
)

// GetReplicaVisibleLength asks a datanode how much of an open block is readable.
var GetReplicaVisibleLength = method[hadooppb.VisibleLengthRequest, hadooppb.VisibleLengthReply](clientDatanode, "getReplicaVisibleLength")
