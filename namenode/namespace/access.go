package namespace

import (
	"iter"
	"slices"

	"gofs/internal/fserr"
	"gofs/internal/wire/auth"
	"gofs/proto/gofspb"
	"gofs/proto/metapb"
)

// The commands about who gets in. No record here holds a secret, so no backup does.

const (
	// MaxGrants bounds the tokens, invitations and hosts that are alive, and those that
	// are revoked but have not yet expired. Every node holds the IDs of the latter.
	MaxGrants = 10_000
	// MaxListed bounds the networks, and the users who may submit code.
	MaxListed = 1000
)

// Policy returns what every node enforces. It is nil in a namenode that has yet to join.
func (v *View) Policy() *gofspb.Policy { return decode[gofspb.Policy](v.store.Get(policyKey)) }

// Grant returns the record of a token, invitation or host, or nil.
func (v *View) Grant(id uint64) *gofspb.Grant {
	return decode[gofspb.Grant](v.store.Get(grantsTable + number(id)))
}

// Grants lists those that have not been revoked.
func (v *View) Grants() iter.Seq[*gofspb.Grant] {
	return func(yield func(*gofspb.Grant) bool) {
		for _, value := range v.store.Scan(grantsTable, "") {
			if !yield(decode[gofspb.Grant](value)) {
				return
			}
		}
	}
}

func (c *change) saveGrant(grant *gofspb.Grant) {
	c.writer.Put(grantsTable+number(grant.Claims.Id), encode(grant))
}

func (c *change) dropGrant(grant *gofspb.Grant) {
	c.writer.Delete(grantsTable + number(grant.Claims.Id))
}

func (c *change) hasExpired(expiresMs int64) bool { return expiresMs != 0 && expiresMs < c.now }

// editPolicy follows the clock, which keeps the version rising even across a restore.
func (c *change) editPolicy(edit func(*gofspb.Policy)) {
	policy := c.Policy()
	if policy == nil {
		policy = new(gofspb.Policy)
	}
	edit(policy)
	policy.Version = max(policy.Version+1, c.now)
	policy.Revoked = slices.DeleteFunc(policy.Revoked, func(r *gofspb.Policy_Revocation) bool { return c.hasExpired(r.ExpiresMs) })
	c.writer.Put(policyKey, encode(policy))
}

func (c *change) isRevoked(id uint64) bool {
	return slices.ContainsFunc(c.Policy().GetRevoked(), func(r *gofspb.Policy_Revocation) bool { return r.Id == id })
}

func (c *change) addGrant(grant *gofspb.Grant) error {
	if c.isRevoked(grant.Claims.Id) { // a host's heartbeat may be under way when it is removed
		return fserr.New(fserr.Permission, "Permission denied: %s has been revoked", auth.FormatID(grant.Claims.Id))
	}
	kept := 0
	for _, old := range slices.Collect(c.Grants()) {
		if c.hasExpired(old.Claims.ExpiresMs) {
			c.dropGrant(old)
		} else {
			kept++
		}
	}
	for _, revoked := range c.Policy().GetRevoked() {
		if !c.hasExpired(revoked.ExpiresMs) {
			kept++
		}
	}
	if kept >= MaxGrants {
		return fserr.New(fserr.InvalidArgument, "the cluster has %d tokens and hosts, which is the limit; a revoked token counts until it expires", MaxGrants)
	}
	c.saveGrant(grant)
	return nil
}

func (c *change) revokeByID(id uint64) error {
	if grant := c.Grant(id); grant != nil {
		c.revoke(grant)
	} else if !c.isRevoked(id) {
		return fserr.New(fserr.NotFound, "no token or host has the ID %s", auth.FormatID(id))
	}
	return nil
}

// revoke takes from a host all that it knows: the key of block tokens, and any
// join secret that would let it back in.
func (c *change) revoke(grant *gofspb.Grant) {
	c.bar(grant)
	if grant.Claims.Kind == gofspb.Claims_HOST {
		c.editPolicy(func(policy *gofspb.Policy) {
			policy.Generation++
			policy.InvitationsVoidMs = c.dropAll(gofspb.Claims_INVITATION)
		})
	}
}

func (c *change) bar(grant *gofspb.Grant) {
	c.dropGrant(grant)
	c.editPolicy(func(policy *gofspb.Policy) {
		policy.Revoked = append(policy.Revoked, &gofspb.Policy_Revocation{Id: grant.Claims.Id, ExpiresMs: grant.Claims.ExpiresMs})
	})
}

// dropAll deletes the grants of a kind, and returns a time by which all were issued.
func (c *change) dropAll(kind gofspb.Claims_Kind) (latest int64) {
	for _, grant := range slices.Collect(c.Grants()) {
		if grant.Claims.Kind == kind {
			c.dropGrant(grant)
			latest = max(latest, grant.Claims.IssuedMs)
		}
	}
	return max(latest, c.now)
}

// voidTokens is for a restore, which cannot know which have been revoked since.
func (c *change) voidTokens() {
	c.editPolicy(func(policy *gofspb.Policy) {
		policy.TokensVoidMs, policy.InvitationsVoidMs = c.dropAll(gofspb.Claims_USER), c.dropAll(gofspb.Claims_INVITATION)
	})
}

// enroll locks out a host that is left with no node.
func (c *change) enroll(op *metapb.Enroll) {
	for _, host := range slices.Collect(c.Grants()) {
		switch i := slices.Index(host.Nodes, op.Node); {
		case (host.Claims.Id == op.Host) == (i >= 0):
		case i < 0:
			host.Nodes = append(host.Nodes, op.Node)
			c.saveGrant(host)
		case len(host.Nodes) > 1:
			host.Nodes = slices.Delete(host.Nodes, i, i+1)
			c.saveGrant(host)
		case op.Host != 0: // the same host has joined anew
			c.bar(host)
		default:
			c.revoke(host)
		}
	}
}

func (c *change) changePolicy(op *gofspb.PolicyChange) (err error) {
	c.editPolicy(func(policy *gofspb.Policy) {
		if network := op.GetNetwork(); network != nil {
			policy.Networks, err = relist(policy.Networks, network, op.Remove, (*gofspb.Policy_Network).GetPrefix)
		} else {
			policy.Coders, err = relist(policy.Coders, op.GetCoder(), op.Remove, func(user string) string { return user })
		}
	})
	return err
}

// relist adds, replaces or removes an entry. With an error the list is as it was.
func relist[T any](list []T, entry T, remove bool, name func(T) string) ([]T, error) {
	others := slices.DeleteFunc(slices.Clone(list), func(old T) bool { return name(old) == name(entry) })
	switch {
	case remove && len(others) == len(list):
		return list, fserr.New(fserr.NotFound, "%q is not listed; `gofs admin access` shows what is", name(entry))
	case remove:
		return others, nil
	case len(others) >= MaxListed:
		return list, fserr.New(fserr.InvalidArgument, "the list has %d entries, which is the limit", MaxListed)
	}
	return append(others, entry), nil
}
