//go:build interop

package hosts

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gofs/e2e/harness"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/frame"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/rpc"
	"gofs/internal/wire/transfer"
	"gofs/namenode/metastore"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

const privateFile = "/private"

// need is the least that opens a door.
type need int

const (
	anyName     need = iota + 1 // to be some user, if only on one's word
	provedName                  // to be some user, with proof
	ownersFiles                 // to be the superuser, if only on one's word
	ownersRank                  // to be a node, or the owner on a host
)

// visitor is someone who tries the doors.
type visitor struct {
	name string
	from *harness.Host
	uid  int
	// credential is nil for a stock client, which may claim a user.
	credential *auth.Credential
	claim      string
	bearer     string // for HTTPS
	block      *hadooppb.Token
	// meets are the needs of the doors that must open. All others must not.
	meets []need
}

// act runs do where the visitor is, with sockets that belong to the visitor's user.
func (v visitor) act(do func() error) (err error) {
	v.from.Inside(func() {
		if err = unix.Setfsuid(v.uid); err == nil {
			err = do()
		}
	})
	return err
}

// door is one thing to ask of one port.
type door struct {
	name string
	need need
	// harmful ones are only tried by those whom they must refuse.
	harmful bool
	try     func(context.Context, visitor) error
}

// target is all that anyone could learn or guess of a cluster.
type target struct {
	namenodes, datanodes []harness.Node
	block                *hadooppb.Block
	job                  string
	https                *tls.Config
}

func (tg target) doors() (doors []door) {
	path, empty := new(privateFile), &hadooppb.Empty{}
	for _, node := range tg.namenodes {
		doors = append(doors,
			callDoor(node, anyName, rpc.GetServerDefaults, empty),
			callDoor(node, provedName, rpc.SignIn, empty),
			callDoor(node, provedName, rpc.ListJobs, &gofspb.ListJobsRequest{}),
			callDoor(node, ownersFiles, rpc.GetBlockLocations, locate(privateFile)),
			callDoor(node, ownersRank, rpc.ListGrants, empty),
			callDoor(node, ownersRank, rpc.JobLogs, &gofspb.JobRequest{Id: tg.job}),
			callDoor(node, ownersRank, rpc.KillJob, &gofspb.JobRequest{Id: tg.job}),
			// This is an empty request for a vote, which raft answers with a no.
			streamDoor(node, "raft", metastore.StreamPrefix+node.ID+"\n\x01\x80"),
			webDoor(node, tg.https, provedName, "GET /console/api/cluster"),
			webDoor(node, tg.https, ownersRank, "GET /console/api/preview?path="+privateFile),
			webDoor(node, tg.https, ownersRank, "GET /console/api/logs?id="+tg.job))
		doors = append(doors, harmful(
			callDoor(node, ownersFiles, rpc.Delete, &hadooppb.DeleteRequest{Path: path, Recursive: new(false)}),
			callDoor(node, ownersFiles, rpc.Rename2, &hadooppb.Rename2Request{Source: path, Target: new("/open/mine"), Overwrite: new(false)}),
			callDoor(node, ownersFiles, rpc.Append, &hadooppb.AppendRequest{Path: path, Writer: new("visitor")}),
			callDoor(node, ownersFiles, rpc.Truncate, &hadooppb.TruncateRequest{Path: path, Length: new(int64(0)), Writer: new("visitor")}),
			callDoor(node, ownersFiles, rpc.SetOwner, &hadooppb.SetOwnerRequest{Path: path, Owner: new("alice")}),
			callDoor(node, ownersFiles, rpc.SetSafeMode, &hadooppb.SafeModeRequest{Action: hadooppb.SafeModeRequest_ENTER.Enum()}),
			callDoor(node, ownersRank, rpc.SubmitJob, &gofspb.SubmitJobRequest{
				Spec: &gofspb.JobSpec{Id: "job_mine", Output: "/open/output", Platform: "linux/amd64"}, Program: []byte("#!/bin/sh\n"),
			}),
			streamDoor(node, "backup", rpc.BackupStream),
			webDoor(node, tg.https, ownersFiles, "DELETE /webhdfs/v1"+privateFile+"?op=DELETE"))...)
	}
	for _, node := range slices.Concat(tg.namenodes, tg.datanodes) {
		doors = append(doors,
			webDoor(node, tg.https, anyName, "GET /metrics"),
			webDoor(node, tg.https, anyName, "GET /webhdfs/v1/?op=LISTSTATUS"),
			webDoor(node, tg.https, ownersFiles, "GET /webhdfs/v1"+privateFile+"?op=OPEN"))
		doors = append(doors, harmful(everyCall(node)...)...)
	}
	for _, node := range tg.datanodes {
		doors = append(doors, tg.blockDoors(node)...)
	}
	return doors
}

func harmful(doors ...door) []door {
	for i := range doors {
		doors[i].harmful = true
	}
	return doors
}

// needOf is written apart from the ranks in package rpc, so that a slip there shows.
// A protocol that is not here is for nodes.
var needOf = map[string]need{
	ipc.ClientProtocol: anyName, "gofs.Files": anyName, "gofs.Status": anyName, "gofs.Session": provedName, "gofs.Jobs": provedName,
}

// everyCall sends every method that there is to a node. A node that lacks one has refused it too.
func everyCall(node harness.Node) (doors []door) {
	for _, method := range rpc.All {
		if method.Protocol.Name == ipc.DatanodeProtocol { // its request must name a block
			continue
		}
		d := callDoor(node, cmp.Or(needOf[method.Protocol.Name], ownersRank), method, &hadooppb.Empty{})
		try := d.try
		d.try = func(ctx context.Context, v visitor) error {
			if v.credential.Claims().GetKind() == gofspb.Claims_INVITATION && method.Name == rpc.Join.Name {
				return fserr.Permission // that is the one door which it is for
			}
			err := try(ctx, v)
			if errors.Is(err, fserr.NoSuchProtocol) {
				return fserr.Permission
			}
			return err
		}
		doors = append(doors, d)
	}
	return doors
}

func locate(name string) *hadooppb.LocationsRequest {
	return &hadooppb.LocationsRequest{Path: &name, Offset: new(int64(0)), Length: new(int64(1))}
}

func callDoor[Request, Reply any](node harness.Node, need need, method ipc.Method[Request, Reply], request *Request) door {
	return door{name: node.RPC + " " + method.Name, need: need, try: func(ctx context.Context, v visitor) error {
		credential := v.credential
		if node.Transfer != "" {
			credential = credential.ForDatanodes()
		}
		return v.act(func() error {
			calls := ipc.NewClient(ipc.ClientConfig{Addrs: []string{node.RPC}, Credential: credential, User: v.claim, BlockToken: v.block})
			defer calls.Close()
			_, err := method.Call(ctx, calls, request)
			return err
		})
	}}
}

// streamDoor opens if the node answers at all.
func streamDoor(node harness.Node, name, request string) door {
	return door{name: node.RPC + " " + name, need: ownersRank, try: func(ctx context.Context, v visitor) error {
		return v.act(func() error {
			conn, err := auth.Dial(ctx, node.RPC, v.credential)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			if _, err := io.WriteString(conn, request); err != nil {
				return err
			}
			if _, err := conn.Read(make([]byte, 1)); err != nil {
				return fserr.New(fserr.Permission, "hung up: %v", err)
			}
			return nil
		})
	}}
}

// blockDoors ask for the private file's block with whatever token the visitor has.
func (tg target) blockDoors(node harness.Node) (doors []door) {
	zero, one := new(int64(0)), new(int64(1))
	for op, request := range map[transfer.Op]func(*hadooppb.OpHeader) frame.Message{
		transfer.OpRead: func(h *hadooppb.OpHeader) frame.Message {
			return &hadooppb.ReadOp{Header: h, Offset: zero, Length: one}
		},
		transfer.OpDigest:   func(h *hadooppb.OpHeader) frame.Message { return &hadooppb.DigestOp{Header: h.Base} },
		transfer.OpTransfer: func(h *hadooppb.OpHeader) frame.Message { return &hadooppb.TransferOp{Header: h} },
		transfer.OpWrite: func(h *hadooppb.OpHeader) frame.Message {
			return &hadooppb.WriteOp{
				Header: h, Stage: hadooppb.WriteOp_APPEND.Enum(), PipelineSize: new(int32(1)), MinLength: tg.block.Length, MaxLength: tg.block.Length,
				NewStamp: tg.block.Stamp, Checksum: &hadooppb.Checksum{Type: hadooppb.ChecksumType_CHECKSUM_CRC32C.Enum(), ChunkSize: new(int32(512))},
			}
		},
	} {
		doors = append(doors, door{
			name: fmt.Sprint(node.Transfer, " operation ", op), need: ownersRank, harmful: op == transfer.OpWrite || op == transfer.OpTransfer,
			try: func(ctx context.Context, v visitor) error {
				return v.act(func() error {
					conn, err := transfer.Dial(ctx, node.Transfer, v.credential.ForDatanodes())
					if err != nil {
						return err
					}
					defer conn.Close()
					_, err = conn.Call(ctx, op, request(transfer.NewHeader(tg.block, v.block, "visitor")))
					return err
				})
			},
		})
	}
	return append(doors, callDoor(node, ownersRank, rpc.GetReplicaVisibleLength, &hadooppb.VisibleLengthRequest{Block: tg.block}))
}

// webDoor sends a token over HTTPS, and otherwise asks as a stock client does.
func webDoor(node harness.Node, https *tls.Config, need need, line string) door {
	method, path, _ := strings.Cut(line, " ")
	return door{name: node.HTTP + " " + line, need: need, try: func(ctx context.Context, v visitor) error {
		address := "https://" + node.HTTP + path
		if v.credential == nil {
			address = "http://" + node.HTTP + path
		}
		if v.claim != "" && strings.HasPrefix(path, "/webhdfs") {
			address += "&user.name=" + v.claim
		}
		request, err := http.NewRequestWithContext(ctx, method, address, nil)
		if err != nil {
			return err
		}
		if v.credential != nil {
			request.Header.Set("Authorization", "Bearer "+v.bearer)
		}
		response, err := (&http.Transport{
			TLSClientConfig: https, DisableKeepAlives: true,
			DialContext: func(_ context.Context, network, addr string) (conn net.Conn, err error) {
				err = v.act(func() (err error) {
					conn, err = net.Dial(network, addr)
					return err
				})
				return conn, err
			},
		}).RoundTrip(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		reply, err := io.ReadAll(response.Body)
		switch {
		case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden && refusalWords.Match(reply):
			return fserr.New(fserr.Permission, "%s", reply)
		case response.StatusCode >= http.StatusBadRequest:
			return fmt.Errorf("%s: %s", response.Status, reply)
		}
		return err
	}}
}

var refusalWords = regexp.MustCompile(`Permission denied|InvalidToken`)
