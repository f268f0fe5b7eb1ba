package auth_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

type admission struct {
	peer  auth.Peer
	plain bool
	err   error
}

func listen(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			handle(conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// serve admits one connection.
func serve(t *testing.T, gate *auth.Gate) (string, <-chan admission) {
	admitted := make(chan admission, 1)
	return listen(t, func(conn net.Conn) {
		in, err := gate.Admit(conn)
		if err == nil {
			_, err = in.Reader.Peek(len("hrpc"))
		}
		_, plain := in.Conn.(*net.TCPConn)
		admitted <- admission{in.Peer, plain, err}
	}), admitted
}

func dial(t *testing.T, addr string, credential *auth.Credential) error {
	conn, err := auth.Dial(t.Context(), addr, credential)
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, "hrpc")
	}
	return err
}

// cluster is the keys of a cluster that spans hosts.
type cluster struct {
	t      *testing.T
	secret *auth.Secret
	policy *gofspb.Policy
}

func newCluster(t *testing.T) *cluster {
	return &cluster{t, auth.NewSecret(), &gofspb.Policy{Version: 1}}
}

func (c *cluster) certificate(id uint64, life time.Duration) *auth.Certificate {
	certificate, err := c.secret.Certificate(&gofspb.Claims{Kind: gofspb.Claims_HOST, User: "hdfs", Id: id}, []string{"host"}, life)
	if err != nil {
		c.t.Fatal(err)
	}
	return certificate
}

func (c *cluster) namenode() *auth.Keyring {
	keys := auth.NewHostKeyring(c.certificate(1, time.Hour), c.secret)
	keys.Adopt(&gofspb.Charter{Policy: c.policy})
	return keys
}

func (c *cluster) datanode(id uint64) *auth.Keyring {
	keys := auth.NewHostKeyring(c.certificate(id, time.Hour), nil)
	charter, err := c.namenode().CharterFor(auth.Peer{})
	if err != nil {
		c.t.Fatal(err)
	}
	keys.Adopt(charter)
	return keys
}

// token goes through its text, as a user's does.
func (c *cluster) token(claims *gofspb.Claims) *auth.Credential {
	token, err := auth.ParseToken(c.secret.Token(claims).Token() + "\r\n")
	if err != nil {
		c.t.Fatal(err)
	}
	return token
}

func TestRanks(t *testing.T) {
	c, alice := newCluster(t), auth.Peer{User: "alice", Groups: []string{"staff"}}
	stock := auth.Peer{}
	if runtime.GOOS == "linux" {
		stock = auth.Peer{Rank: auth.Owner, User: auth.ProcessUser()}
	}
	task, err := auth.UnmarshalCredential(c.datanode(2).CredentialFor(alice, time.Hour).Marshal())
	if err != nil {
		t.Fatal(err)
	}
	user := auth.Peer{Rank: auth.User, User: "alice", Groups: alice.Groups}
	for credential, want := range map[*auth.Credential]auth.Peer{
		c.secret.Credential():      {Rank: auth.Node, User: "hdfs"},
		c.datanode(2).Credential(): {Rank: auth.Node, User: "hdfs"},
		task:                       user,
		auth.NewKeyring(c.secret).CredentialFor(alice, time.Hour): user,
		c.token(alice.Claims(time.Hour)):                          user,
		c.token(alice.Claims(time.Hour)).ForDatanodes():           {},
		c.token(&gofspb.Claims{Kind: gofspb.Claims_INVITATION}):   {Rank: auth.Invited},
		nil: stock,
	} {
		addr, admitted := serve(t, auth.NewGate(c.namenode()))
		err := dial(t, addr, credential)
		got := <-admitted
		if got.peer.Grant = (auth.Grant{}); err != nil || got.err != nil || !got.plain || !reflect.DeepEqual(got.peer, want) {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
}

func TestBadCredentialsAreRefused(t *testing.T) {
	c, other, alice := newCluster(t), newCluster(t), auth.Peer{User: "alice"}
	c.policy.Revoked, c.policy.TokensVoidMs = []*gofspb.Policy_Revocation{{Id: 13}}, 1000
	altered := func(credential *auth.Credential, alter func(*gofspb.Credential)) *auth.Credential {
		var message gofspb.Credential
		err := message.UnmarshalVT(credential.Marshal())
		alter(&message)
		encoded, _ := message.MarshalVT()
		if credential, _ = auth.UnmarshalCredential(encoded); err != nil || credential == nil {
			t.Fatal(err)
		}
		return credential
	}
	foreign := other.certificate(2, time.Hour).PEM()
	for name, test := range map[string]struct {
		credential *auth.Credential
		want       string
	}{
		"another cluster's secret": {other.secret.Credential(), auth.ErrImpostor.Error()},
		"another cluster's token":  {other.token(alice.Claims(time.Hour)), auth.ErrImpostor.Error()},
		"another cluster's host": {
			altered(c.datanode(2).Credential(), func(m *gofspb.Credential) { m.Certificate = foreign }), "not from this cluster",
		},
		"another cluster's host, with our authority last": {altered(c.datanode(2).Credential(), func(m *gofspb.Credential) {
			m.Certificate = bytes.Join([][]byte{foreign, c.certificate(2, time.Hour).AuthorityPEM()}, nil)
		}), "Permission denied"},
		"a token with its claims struck": {
			altered(c.token(alice.Claims(time.Hour)), func(m *gofspb.Credential) { m.Claims, m.Authority = nil, nil }), auth.ErrImpostor.Error(),
		},
		"an expired token":           {c.token(alice.Claims(-time.Second)), "expired"},
		"a revoked token":            {c.token(&gofspb.Claims{User: "alice", Id: 13}), "revoked"},
		"a token from before a void": {c.token(&gofspb.Claims{User: "alice", IssuedMs: 1000}), "revoked"},
		"an expired certificate":     {auth.NewHostKeyring(c.certificate(2, -time.Minute), nil).Credential(), "expired"},
		"a removed host":             {c.datanode(13).Credential(), "removed"},
		"a task of a removed host":   {c.datanode(13).CredentialFor(alice, time.Hour), "removed"},
	} {
		addr, admitted := serve(t, auth.NewGate(c.namenode()))
		if err := dial(t, addr, test.credential); err == nil || !strings.Contains(err.Error(), test.want) || (<-admitted).err == nil {
			t.Errorf("%s: the client got %v", name, err)
		}
	}
}

func TestOnlyAHostCanServe(t *testing.T) {
	c := newCluster(t)
	c.policy.Revoked = []*gofspb.Policy_Revocation{{Id: 13}}
	var task gofspb.Credential
	if err := task.UnmarshalVT(c.datanode(2).CredentialFor(auth.Peer{User: "alice"}, time.Hour).Marshal()); err != nil {
		t.Fatal(err)
	}
	tasks, err := auth.ParseCertificate(task.Certificate)
	if err != nil {
		t.Fatal(err)
	}
	for name, server := range map[string]*auth.Keyring{"a removed host": c.datanode(13), "a task": auth.NewHostKeyring(tasks, c.secret)} {
		addr, _ := serve(t, auth.NewGate(server))
		if err := dial(t, addr, c.namenode().Credential()); !errors.Is(err, auth.ErrImpostor) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARemovedHostIsNotToldTheNewKey(t *testing.T) {
	c := newCluster(t)
	c.policy.Revoked = []*gofspb.Policy_Revocation{{Id: 13}}
	if charter, err := c.namenode().CharterFor(auth.Peer{Rank: auth.Node, Grant: auth.Grant{Host: 13}}); charter != nil || !auth.IsRemoved(err) {
		t.Errorf("got a charter (%t), and %v", charter != nil, err)
	}
}

func TestADatanodeChecksTokensWithoutTheSecret(t *testing.T) {
	c, claims := newCluster(t), &gofspb.Claims{User: "alice"}
	if peer, err := c.datanode(2).Bearer(c.token(claims)); err != nil || peer.User != "alice" {
		t.Errorf("got %+v, %v", peer, err)
	}
	if _, err := c.datanode(2).Bearer(newCluster(t).token(claims)); !errors.Is(err, fserr.BadToken) {
		t.Errorf("another cluster's token: %v", err)
	}
}

func TestTheNarrowestNetworkDecides(t *testing.T) {
	c := newCluster(t)
	c.policy.Networks = []*gofspb.Policy_Network{{Prefix: "10.1.2.0/24"}, {Prefix: "10.1.0.0/16", Trusted: true}}
	for addr, want := range map[string][2]bool{"10.1.0.9": {true, true}, "10.1.2.9": {true, false}, "10.2.0.9": {false, false}} {
		for i, rank := range []auth.Rank{auth.User, auth.Believed} {
			if err := c.namenode().Check(auth.Peer{Rank: rank, Exposed: netip.MustParseAddr(addr)}); (err == nil) != want[i] {
				t.Errorf("rank %d from %s: %v", rank, addr, err)
			}
		}
	}
}

// relay passes one connection on to the address that it is then given.
func relay(t *testing.T) (addr string, target chan<- string) {
	targets := make(chan string, 1)
	return listen(t, func(from net.Conn) {
		if to, err := net.Dial("tcp", <-targets); err == nil {
			go func() { _, _ = io.Copy(from, to) }()
			_, _ = io.Copy(to, from)
			_ = to.Close()
		}
	}), targets
}

// A tunnel makes both ends look local, though the bytes may cross a network.
func TestTLSGoesOnThroughARelay(t *testing.T) {
	c := newCluster(t)
	through, target := relay(t)
	addr, admitted := serve(t, auth.NewGate(c.namenode()))
	target <- addr
	err := dial(t, through, c.token(&gofspb.Claims{User: "alice"}))
	if got := <-admitted; err != nil || got.err != nil || got.plain {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestProofCannotBeRelayed(t *testing.T) {
	secret := auth.NewKeyring(auth.NewSecret())
	for _, advertised := range []bool{false, true} {
		relay, target := relay(t)
		gate := auth.NewGate(secret)
		if advertised {
			gate = auth.NewGate(secret, relay)
		}
		addr, admitted := serve(t, gate)
		target <- addr
		if err := dial(t, relay, secret.Credential()); (err == nil) != advertised || ((<-admitted).err == nil) != advertised {
			t.Errorf("through a relay that is advertised (%t): %v", advertised, err)
		}
	}
}

// The kernel reports a socket that its owner has closed as root's.
func TestClosedSocketIsNobodys(t *testing.T) {
	admitted := make(chan admission, 1)
	addr := listen(t, func(conn net.Conn) {
		sent, _ := io.ReadAll(conn)
		in, err := auth.NewGate(auth.NewKeyring(auth.NewSecret())).Admit(auth.ReadThrough(conn, bytes.NewReader(sent)))
		admitted <- admission{peer: in.Peer, err: err}
	})
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(conn, "hrpc")
	_ = conn.Close()
	if got := <-admitted; got.err != nil || got.peer.Rank != auth.Stranger {
		t.Errorf("got %+v", got)
	}
}

func TestWhoMayClaimOtherNames(t *testing.T) {
	for rank, allowed := range map[auth.Rank][2]bool{
		auth.Stranger: {false, false}, auth.Believed: {true, true}, auth.User: {true, false}, auth.Owner: {true, true}, auth.Node: {true, true},
	} {
		for i, name := range []string{"alice", "root"} {
			caller, err := auth.Peer{Rank: rank, User: "alice"}.Claim(name)
			if (err == nil) != allowed[i] || err == nil && caller.User != name {
				t.Errorf("rank %d claiming %s: %+v, %v", rank, name, caller, err)
			}
		}
	}
}

func TestBlockTokens(t *testing.T) {
	c := newCluster(t)
	earlier := c.namenode().BlockToken(7, auth.Read, auth.Grant{})
	c.policy = &gofspb.Policy{Version: 2, Generation: 1, Revoked: []*gofspb.Policy_Revocation{{Id: 13}}}
	issue := func(grant auth.Grant) *hadooppb.Token { return c.namenode().BlockToken(7, auth.Read, grant) }
	check := c.datanode(2).CheckBlockToken
	token, widened := issue(auth.Grant{ID: 12}), issue(auth.Grant{})
	if err := check(token, 7, auth.Read); err != nil {
		t.Fatal(err)
	}
	widened.Identifier[0] |= byte(auth.Write)
	for name, err := range map[string]error{
		"none":                 check(nil, 7, auth.Read),
		"another block":        check(token, 8, auth.Read),
		"another access":       check(token, 7, auth.Write),
		"another cluster":      check(newCluster(t).namenode().BlockToken(7, auth.Read, auth.Grant{}), 7, auth.Read),
		"altered":              check(widened, 7, auth.Write),
		"of a revoked token":   check(issue(auth.Grant{ID: 13}), 7, auth.Read),
		"of a removed host":    check(issue(auth.Grant{Host: 13}), 7, auth.Read),
		"of an expired token":  check(issue(auth.Grant{ExpiresMs: 1}), 7, auth.Read),
		"a removed host's key": check(earlier, 7, auth.Read),
	} {
		if !errors.Is(err, fserr.BadToken) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSecretFileMustBePrivate(t *testing.T) {
	path, secret := filepath.Join(t.TempDir(), "secret"), auth.NewSecret()
	if err := secret.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := auth.LoadSecret(path)
	if err != nil || !bytes.Equal(loaded.Text(), secret.Text()) {
		t.Fatalf("the secret did not come back: %v", err)
	}
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	if _, err := auth.LoadSecret(path); err == nil {
		t.Error("loaded a secret that others can read")
	}
}
