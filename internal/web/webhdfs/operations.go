package webhdfs

import (
	"fmt"
	"net/http"
	"slices"

	"gofs/internal/fserr"
)

type operation struct {
	method string
	// run sends the reply, or returns an error having sent nothing.
	run func(*call) error
	// place, if set, makes it a datanode's work, and says which would do it best.
	place func(*call) (httpAddrs []string, err error)
}

func get(run func(*call) error) operation { return operation{method: http.MethodGet, run: run} }
func put(run func(*call) error) operation { return operation{method: http.MethodPut, run: run} }

var operations = map[string]operation{
	"OPEN":            {http.MethodGet, (*call).open, (*call).nearOffset},
	"GETFILECHECKSUM": {http.MethodGet, (*call).checksum, (*call).nearEnd},
	"CREATE":          {http.MethodPut, (*call).create, (*call).anywhere},
	"APPEND":          {http.MethodPost, (*call).append, (*call).existing},

	"GETFILESTATUS":         get((*call).status),
	"GETFILELINKSTATUS":     get((*call).status),
	"LISTSTATUS":            get((*call).list),
	"LISTSTATUS_BATCH":      get((*call).listPage),
	"GETCONTENTSUMMARY":     get((*call).contentSummary),
	"GETQUOTAUSAGE":         get((*call).quotaUsage),
	"GETFILEBLOCKLOCATIONS": get((*call).blockLocations),
	"GET_BLOCK_LOCATIONS":   get((*call).locatedBlocks),
	"CHECKACCESS":           get((*call).checkAccess),
	"GETHOMEDIRECTORY":      get((*call).home),
	"GETTRASHROOT":          get((*call).trashRoot),
	"GETSERVERDEFAULTS":     get((*call).serverDefaults),
	"GETSTATUS":             get((*call).capacity),
	"GETDELEGATIONTOKEN":    get((*call).noToken),

	"MKDIRS":         put((*call).mkdirs),
	"RENAME":         put((*call).rename),
	"SETPERMISSION":  put((*call).setPermission),
	"SETOWNER":       put((*call).setOwner),
	"SETREPLICATION": put((*call).setReplication),
	"SETTIMES":       put((*call).setTimes),
	"SETQUOTA":       put((*call).setQuota),
	"CONCAT":         {method: http.MethodPost, run: (*call).concat},
	"TRUNCATE":       {method: http.MethodPost, run: (*call).truncate},
	"DELETE":         {method: http.MethodDelete, run: (*call).delete},

	"GETACLSTATUS":     get((*call).aclStatus),
	"SETACL":           put((*call).setACL),
	"MODIFYACLENTRIES": put((*call).modifyACL),
	"REMOVEACLENTRIES": put((*call).removeACLEntries),
	"REMOVEDEFAULTACL": put((*call).removeDefaultACL),
	"REMOVEACL":        put((*call).removeACL),
	"GETXATTRS":        get((*call).xattrs),
	"LISTXATTRS":       get((*call).listXattrs),
	"SETXATTR":         put((*call).setXattr),
	"REMOVEXATTR":      put((*call).removeXattr),
}

// absent lists Hadoop's other operations under what gofs lacks for them.
var absent = map[string][]string{
	"snapshots": {
		"ALLOWSNAPSHOT", "DISALLOWSNAPSHOT", "CREATESNAPSHOT", "DELETESNAPSHOT", "RENAMESNAPSHOT",
		"GETSNAPSHOTDIFF", "GETSNAPSHOTDIFFLISTING", "GETSNAPSHOTLIST", "GETSNAPSHOTTABLEDIRECTORYLIST",
	},
	"erasure coding": {
		"ENABLEECPOLICY", "DISABLEECPOLICY", "SETECPOLICY", "UNSETECPOLICY", "GETECPOLICY", "GETECPOLICIES", "GETECCODECS",
	},
	"storage policies": {
		"GETALLSTORAGEPOLICY", "GETSTORAGEPOLICY", "SETSTORAGEPOLICY", "UNSETSTORAGEPOLICY", "SATISFYSTORAGEPOLICY", "SETQUOTABYSTORAGETYPE",
	},
	"symbolic links": {"CREATESYMLINK", "GETLINKTARGET"},
	"renewing or cancelling of tokens by their holders": {"RENEWDELEGATIONTOKEN", "CANCELDELEGATIONTOKEN"},
}

func findOperation(method, name string) (operation, error) {
	op, known := operations[name]
	if known && op.method == method {
		return op, nil
	}
	if known {
		return op, badRequest(fmt.Sprintf(`Invalid value for webhdfs parameter "op": %s needs the method %s, not %s`, name, op.method, method))
	}
	for feature, names := range absent {
		if slices.Contains(names, name) {
			return op, fserr.New(fserr.Unsupported, "%s: gofs has no %s", name, feature)
		}
	}
	return op, badParam("op", name, "an operation such as LISTSTATUS or OPEN")
}
