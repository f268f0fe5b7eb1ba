package namespace_test

import (
	"slices"
	"testing"

	"gofs/internal/fserr"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

func grant(kind gofspb.Claims_Kind, id uint64, timeMs, expiresMs int64) *metapb.Command {
	claims := &gofspb.Claims{Kind: kind, Id: id, IssuedMs: timeMs, ExpiresMs: expiresMs}
	return &metapb.Command{TimeMs: timeMs, Op: &metapb.Command_AddGrant{AddGrant: &gofspb.Grant{Claims: claims}}}
}

func revoke(id uint64, timeMs int64) *metapb.Command {
	return &metapb.Command{TimeMs: timeMs, Op: &metapb.Command_Revoke{Revoke: id}}
}

func enroll(node string, host uint64) *metapb.Command {
	return &metapb.Command{TimeMs: 50, Op: &metapb.Command_Enroll{Enroll: &metapb.Enroll{Node: node, Host: host}}}
}

func (m machine) expectAccess(alive, revoked []uint64, generation uint32) {
	m.t.Helper()
	m.view(func(v *namespace.View) {
		var gotAlive, gotRevoked []uint64
		for grant := range v.Grants() {
			gotAlive = append(gotAlive, grant.Claims.Id)
		}
		for _, revocation := range v.Policy().Revoked {
			gotRevoked = append(gotRevoked, revocation.Id)
		}
		if !slices.Equal(gotAlive, alive) || !slices.Equal(gotRevoked, revoked) || v.Policy().Generation != generation {
			m.t.Fatalf("alive: %v, revoked: %v, generation %d", gotAlive, gotRevoked, v.Policy().Generation)
		}
	})
}

func TestATokenIsRememberedUntilItExpires(t *testing.T) {
	m, _ := inMemory(t)
	m.must(grant(gofspb.Claims_USER, 1, 10, 100))
	m.must(grant(gofspb.Claims_USER, 2, 10, 100))
	m.must(revoke(1, 20))
	m.must(revoke(1, 20)) // as a call that is sent again
	m.refuses(fserr.NotFound, revoke(9, 20))
	m.expectAccess([]uint64{2}, []uint64{1}, 0)

	m.must(grant(gofspb.Claims_USER, 3, 101, 200))
	m.must(revoke(3, 102))
	m.expectAccess(nil, []uint64{3}, 0)
}

func TestAHostIsLockedOutWithItsLastNode(t *testing.T) {
	m, _ := inMemory(t)
	m.must(grant(gofspb.Claims_INVITATION, 1, 10, 100))
	m.must(grant(gofspb.Claims_HOST, 2, 10, 0))
	m.must(grant(gofspb.Claims_HOST, 3, 10, 0))
	m.must(enroll("datanode", 2))
	m.must(enroll("datanode", 3)) // it has joined anew
	m.must(enroll("namenode", 3))
	m.must(enroll("datanode", 0))
	m.expectAccess([]uint64{1, 3}, []uint64{2}, 0)

	m.must(enroll("namenode", 0))
	m.refuses(fserr.Permission, grant(gofspb.Claims_HOST, 3, 60, 0)) // as its last heartbeat would
	m.expectAccess(nil, []uint64{2, 3}, 1)
}
