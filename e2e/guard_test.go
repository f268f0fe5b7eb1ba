package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/internal/wire/rpc"
	"gofs/internal/wire/transfer"
	"gofs/namenode/metastore"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

const (
	privateFile = "/private"
	// outsiderVariable carries a target to a copy of this test that another user runs.
	outsiderVariable = "GOFS_TEST_OUTSIDER"
	nobody           = 65534
)

// target is all that anyone could learn or guess of a cluster.
type target struct {
	harness.Status
	Owner string
	Block *hadooppb.Block
}

// visitor is someone who tries the doors.
type visitor struct {
	credential *auth.Credential
	user       string
	token      *hadooppb.Token
}

// door is one thing to ask of one port.
type door struct {
	name string
	// bySocket says that the owner's processes get in without any proof.
	bySocket bool
	try      func(context.Context, visitor) error
}

func callDoor[Request, Reply any](node harness.Node, method ipc.Method[Request, Reply], request *Request) door {
	return door{
		name: node.Name + " " + method.Name, bySocket: method.Protocol.Rank < auth.Node && runtime.GOOS == "linux",
		try: func(ctx context.Context, v visitor) error {
			client := ipc.NewClient(ipc.ClientConfig{Addrs: []string{node.RPC}, Credential: v.credential, User: v.user})
			defer client.Close()
			_, err := method.Call(ctx, client, request)
			return err
		},
	}
}

func locationsRequest() *hadooppb.LocationsRequest {
	return &hadooppb.LocationsRequest{Path: new(privateFile), Offset: new(int64(0)), Length: new(int64(1))}
}

func (tg target) doors() (doors []door) {
	for _, node := range tg.Namenodes {
		doors = append(doors,
			callDoor(node, rpc.GetBlockLocations, locationsRequest()),
			callDoor(node, rpc.SubmitJob, &gofspb.SubmitJobRequest{
				Spec: &gofspb.JobSpec{Id: "job_door", Name: "streaming", Output: "/"},
			}),
			callDoor(node, rpc.Report, &gofspb.Report{}),
			door{name: node.Name + " raft", try: func(ctx context.Context, v visitor) error { return askForVote(ctx, node, v) }})
	}
	for _, node := range tg.Datanodes {
		// With the last term of all, only the caller's rank can be held against an order.
		authority := &gofspb.Authority{ClusterId: tg.Block.GetPool(), Node: node.ID, Term: math.MaxUint64}
		doors = append(doors,
			callDoor(node, rpc.InspectReplicas, &gofspb.InspectOrder{Authority: authority}),
			callDoor(node, rpc.RunTask, &gofspb.Task{}),
			door{name: node.Name + " block", try: func(ctx context.Context, v visitor) error { return tg.readBlock(ctx, node, v) }})
	}
	return doors
}

// askForVote sends raft an empty request for a vote, which it answers with a no.
func askForVote(ctx context.Context, node harness.Node, v visitor) error {
	conn, err := auth.Dial(ctx, node.RPC, v.credential)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := io.WriteString(conn, metastore.StreamPrefix+node.ID+"\n\x01\x80"); err != nil {
		return err
	}
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return fserr.New(fserr.Permission, "hung up: %v", err)
	}
	return nil
}

func (tg target) readBlock(ctx context.Context, node harness.Node, v visitor) error {
	conn, err := transfer.Dial(ctx, node.Transfer, v.credential)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Call(ctx, transfer.OpRead, &hadooppb.ReadOp{
		Header: transfer.NewHeader(tg.Block, v.token, "visitor"), Offset: new(int64(0)), Length: new(int64(1)),
	})
	return err
}

func isRefusal(err error) bool {
	return errors.Is(err, fserr.Permission) || errors.Is(err, fserr.BadToken) || errors.Is(err, auth.ErrImpostor)
}

// actAsOutsider is the main function of the other user's process. It prints each
// door that lets it in, under its own name or the owner's.
func actAsOutsider(plan string) (exitCode int) {
	var tg target
	if err := json.Unmarshal([]byte(plan), &tg); err != nil {
		fmt.Println(err)
		return 1
	}
	for _, user := range []string{"", auth.ProcessUser(), tg.Owner} {
		for _, d := range append(tg.doors(), tg.webDoors(privateFile)...) {
			if err := d.try(context.Background(), visitor{user: user}); !isRefusal(err) {
				fmt.Printf("%s, as %s: %v\n", d.name, user, err)
				exitCode = 1
			}
		}
	}
	for _, d := range tg.webDoors("/public") {
		if err := d.try(context.Background(), visitor{user: auth.ProcessUser()}); (err == nil) != (runtime.GOOS == "linux") {
			fmt.Printf("%s, for a public file: %v\n", d.name, err)
			exitCode = 1
		}
	}
	return exitCode
}

func TestEveryPortIsGuarded(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	m.Must("start", "--namenodes", "3", "--datanodes", "2")
	putFile(m, privateFile, "for the owner's eyes")
	m.Must("-chmod", "600", privateFile)

	cluster := m.Cluster()
	namenode := ipc.NewClient(ipc.ClientConfig{Addrs: cluster.Addrs, Credential: cluster.Credential})
	defer namenode.Close()
	located, err := rpc.GetBlockLocations.Call(t.Context(), namenode, locationsRequest())
	check(t, err)
	block := located.GetLocations().GetBlocks()[0]
	tg := target{Status: m.Status(), Owner: auth.ProcessUser(), Block: block.Block}

	for _, d := range tg.doors() {
		if err := d.try(t.Context(), visitor{credential: cluster.Credential, token: block.Token}); isRefusal(err) {
			t.Errorf("%s refuses the owner: %v", d.name, err)
		}
		if err := d.try(t.Context(), visitor{credential: auth.NewSecret().Credential()}); !isRefusal(err) {
			t.Errorf("%s, with another secret: %v", d.name, err)
		}
		if err := d.try(t.Context(), visitor{}); isRefusal(err) == d.bySocket {
			t.Errorf("%s, with no proof: %v", d.name, err)
		}
	}
	for _, d := range tg.webDoors(privateFile) {
		if err := d.try(t.Context(), visitor{}); (err == nil) != (runtime.GOOS == "linux") {
			t.Errorf("%s, for the owner: %v", d.name, err)
		}
	}
	if os.Getuid() == 0 { // only root can become someone else
		tryAsAnotherUser(t, m, tg)
	}
}

func tryAsAnotherUser(t *testing.T, m *harness.Machine, tg target) {
	putFile(m, "/public", orders)
	m.Must("-mkdir", "/open")
	m.Must("-chmod", "777", "/open")
	m = m.With("GOFS_ADDR="+tg.Namenodes[0].RPC, "GORACE=atexit_sleep_ms=0") // it could not write the race log
	asNobody := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	if runtime.GOOS == "linux" {
		m.MustFinish(asNobody(m.Command("-cat", "/public")))
	}
	for _, cmd := range []*exec.Cmd{
		m.Command("-cat", privateFile),
		m.With("HADOOP_USER_NAME="+tg.Owner).Command("-cat", privateFile),
		m.Command("jar", "ordercount", privateFile, "/open/output"),
		m.Command("jar", "streaming", "-input", "/public", "-output", "/open/output", "-mapper", "cat"),
	} {
		expectText(t, m.Finish(asNobody(cmd)).Stderr, "Permission denied")
	}

	// The test's own binary is in a directory that only root can enter.
	self, err := os.Executable()
	check(t, err)
	binary, err := os.ReadFile(self)
	check(t, err)
	outsider := filepath.Join(filepath.Dir(harness.Program()), "outsider")
	syscall.ForkLock.RLock() // a child that inherited the open file would make it "busy"
	err = os.WriteFile(outsider, binary, 0o700)
	syscall.ForkLock.RUnlock()
	check(t, errors.Join(err, os.Chmod(outsider, 0o755)))
	plan, err := json.Marshal(tg)
	check(t, err)
	m.MustFinish(asNobody(m.With(outsiderVariable + "=" + string(plan)).Tool(outsider)))
}

func TestAServerWithoutTheSecretIsToldNothing(t *testing.T) {
	t.Parallel()
	m := harness.New(t)
	m.Must("start")
	addr := m.Status().Namenodes[0].RPC
	m.Must("stop")

	var admitted atomic.Bool
	listener, served := occupy(t, addr), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		defer close(served)
		listen.NewPort("rpc", listen.Options{}).Serve(ctx, listener, auth.NewGate(auth.NewKeyring(auth.NewSecret())),
			func(context.Context, net.Conn, *bufio.Reader, auth.Peer) { admitted.Store(true) })
	}()
	m.WriteFile("secrets.txt", "for the owner's eyes")
	m.With("GOFS_ADDR="+addr).MustFail(auth.ErrImpostor.Error(), "-put", "secrets.txt", "/")
	expectText(t, m.Must("-put", "secrets.txt", "/").Stderr, "another program has taken "+addr)
	cancel()
	if <-served; admitted.Load() {
		t.Error("a client went on to talk to the server")
	}
}
