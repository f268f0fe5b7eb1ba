//go:build interop

package hosts

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"testing"

	"gofs/e2e/harness"
	"gofs/internal/config"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

const nobody = 65534

func TestEveryDoorOpensForTheRightVisitorsOnly(t *testing.T) {
	network := harness.NewNetwork(t)
	first, join := found(network)
	follower, datanode, removed := addHost(network, join+" --namenode"), addHost(network, join), addHost(network, join)
	outside, listed, trusted := network.AddHost(), network.AddHost(), network.AddHost()
	first.MustFinish(first.Shell(`echo "for the owner's eyes" | gofs -put - /private; gofs -chmod 600 /private
		echo public | gofs -put - /public; gofs -mkdir /open; gofs -chmod 777 /open`))
	first.Must("admin", "allow-network", listed.IP)
	first.Must("admin", "allow-network", trusted.IP, "--trusted")
	fetch := func(credential *auth.Credential, name string) *hadooppb.LocatedBlock {
		reply, err := call(t, outside, config.Cluster{Addrs: first.Cluster().Addrs, Credential: credential}, rpc.GetBlockLocations, locate(name))
		check(t, err)
		return reply.Locations.Blocks[0]
	}
	beforeRemoval := fetch(removed.Cluster().Credential, privateFile).Token
	first.Must("admin", "remove-host", removed.IP, "--force")

	// Those that have ended were the superuser's, so that nothing else keeps them out.
	owner, _ := newToken(t, first, "root")
	alice, _ := newToken(t, first, "alice")
	revoked, revokedID := newToken(t, first, "root")
	expired, _ := newToken(t, first, "root --life 10s")
	private, public, ofRevoked, ofExpired := fetch(owner, privateFile), fetch(alice, "/public").Token, fetch(revoked, privateFile).Token, fetch(expired, privateFile).Token
	first.Must("token", "revoke", revokedID)
	invitation := parseToken(t, first.Must("invite").Stdout)

	tg := target{
		namenodes: slices.Concat(first.Status().Namenodes, follower.Status().Namenodes), datanodes: datanode.Status().Datanodes, block: private.Block,
		job:   regexp.MustCompile(`job_\w+`).FindString(first.Must("jar", "wordcount", privateFile, "/counted").Stderr),
		https: &tls.Config{RootCAs: x509.NewCertPool()},
	}
	tg.https.RootCAs.AppendCertsFromPEM([]byte(first.Must("admin", "authority").Stdout))
	holder := func(name string, token *auth.Credential, block *hadooppb.Token, meets ...need) visitor {
		return visitor{name: name, from: outside, credential: token, bearer: token.Token(), block: block, meets: meets}
	}
	ended := []visitor{holder("an expired token", expired, ofExpired), holder("a revoked token", revoked, ofRevoked)}
	for _, v := range ended {
		wait.Until(t, "the datanode has barred "+v.name, func() bool {
			return errors.Is(webDoor(tg.datanodes[0], tg.https, anyName, "GET /webhdfs/v1/?op=LISTSTATUS").try(t.Context(), v), fs.ErrPermission)
		})
	}

	for _, v := range append(ended,
		visitor{
			name: "the owner", from: follower, credential: follower.Cluster().Credential, bearer: owner.Token(), block: private.Token,
			meets: []need{anyName, provedName, ownersFiles, ownersRank},
		},
		holder("a user with another block's token", alice, public, anyName, provedName),
		holder("a join secret", invitation, nil),
		visitor{name: "a stranger", from: outside, claim: "root", block: private.Token},
		visitor{name: "a stranger who speaks TLS", from: outside, credential: alice.ForDatanodes(), claim: "root"},
		visitor{name: "a stranger on a listed network", from: listed, claim: "root", block: public},
		visitor{name: "a trusted network", from: trusted, claim: "root", block: public, meets: []need{anyName, ownersFiles}},
		visitor{name: "a removed host", from: removed, credential: removed.Cluster().Credential, block: beforeRemoval},
		visitor{name: "a removed host as a stock client", from: listed, block: beforeRemoval},
	) {
		tryAll(t, tg, v)
	}
	// Only a node's own host can tell who owns a socket.
	for host, own := range map[*harness.Host]target{first: {namenodes: tg.namenodes[:1]}, datanode: {datanodes: tg.datanodes}} {
		own.block, own.job = tg.block, tg.job
		local := visitor{name: "another user of " + host.IP, from: host, uid: nobody, block: public, meets: []need{anyName, provedName}}
		tryAll(t, own, local)
	}
	for _, v := range []visitor{holder("a user", alice, nil), {name: "another local user", from: first, uid: nobody}} {
		v.claim = "root"
		for _, d := range []door{
			callDoor(tg.namenodes[0], anyName, rpc.GetServerDefaults, &hadooppb.Empty{}),
			webDoor(tg.namenodes[0], tg.https, anyName, "GET /webhdfs/v1/?op=LISTSTATUS"),
		} {
			if err := d.try(t.Context(), v); !errors.Is(err, fs.ErrPermission) {
				t.Errorf("%s passes for the owner at %s: %v", v.name, d.name, err)
			}
		}
	}
	if got := first.Must("-cat", privateFile).Stdout; got != "for the owner's eyes\n" {
		t.Errorf("the private file now holds %q", got)
	}
}

func tryAll(t *testing.T, tg target, v visitor) {
	refused := 0
	for _, d := range tg.doors() {
		welcome := slices.Contains(v.meets, d.need)
		if welcome && d.harmful {
			continue
		}
		switch err := d.try(t.Context(), v); {
		case welcome && err != nil:
			t.Errorf("%s is kept out of %s: %v", v.name, d.name, err)
		case !welcome && !errors.Is(err, fs.ErrPermission):
			t.Errorf("%s is not refused at %s: %v", v.name, d.name, err)
		case !welcome:
			refused++
		}
	}
	t.Logf("%s is refused at %d doors", v.name, refused)
}
