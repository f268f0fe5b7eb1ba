package namespace

import (
	"fmt"

	"gofs/internal/acl"
	"gofs/internal/fserr"
	"gofs/namenode/kv"
	"gofs/proto/metapb"
)

// change is one command in the course of being applied.
type change struct {
	View
	writer kv.Writer
	now    int64
	result *metapb.Result
	// superChanged says that the superblock must be written back.
	superChanged bool
	grown        []growth
}

// newDraft begins a change that reaches the store only if the overlay is committed.
func newDraft(store kv.Reader, command *metapb.Command) (*change, kv.Overlay) {
	draft := kv.Overlay{Changes: new(kv.Changes), Base: store}
	return &change{store: draft, caller: command.Caller, writer: draft, now: command.TimeMs, result: &metapb.Result{}}, draft
}

// maxErrorBytes bounds the text of a refusal, which is kept, and may quote a path.
const maxErrorBytes = 1024

// Apply runs a command and returns what it did. A command that names a call
// which has been applied already only returns that call's result again.
func Apply(store kv.Writer, command *metapb.Command) (result *metapb.Result) {
	defer func() {
		// A bug that one command trips would otherwise stop every namenode, and
		// again at each restart. It trips them all alike, so all drop the draft.
		if cause := recover(); cause != nil {
			if _, fatal := cause.(kv.Fatal); fatal {
				panic(cause)
			}
			result = refusal(fmt.Errorf("internal error, and nothing was changed: %v", cause))
		}
	}()
	c, draft := newDraft(store, command)
	if earlier := c.recall(command.Call); earlier != nil {
		return earlier
	}
	if err := c.run(command); err != nil {
		c.result = refusal(err)
	} else if err := c.checkGrown(); err != nil {
		c, draft = newDraft(store, command)
		c.result = refusal(err)
	}
	c.remember(command.Call)
	c.flush()
	draft.Commit(store)
	return c.result
}

// refusal cuts a long text in the middle, since the cause comes last.
func refusal(err error) *metapb.Result {
	text := err.Error()
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes/2] + "..." + text[len(text)-maxErrorBytes/2:]
	}
	return &metapb.Result{ErrorKind: fserr.Code(err), Error: text}
}

// ErrorOf returns the refusal that a result holds, if any.
func ErrorOf(result *metapb.Result) error {
	if result.Error == "" {
		return nil
	}
	return fserr.FromCode(result.ErrorKind, result.Error)
}

func (c *change) run(command *metapb.Command) error {
	if c.caller != nil && c.Superblock().SafeMode {
		return fserr.New(fserr.SafeMode, "Read-only file system: the namenode is in safe mode; end it with dfsadmin -safemode leave")
	}
	switch op := command.Op.(type) {
	case *metapb.Command_Mkdirs:
		return c.mkdirs(op.Mkdirs)
	case *metapb.Command_MakeHome:
		return c.makeHome()
	case *metapb.Command_Rename:
		return c.rename(op.Rename)
	case *metapb.Command_Rename2:
		return c.rename2(op.Rename2)
	case *metapb.Command_Delete:
		return c.delete(op.Delete)
	case *metapb.Command_SetPermission:
		return c.setPermission(op.SetPermission)
	case *metapb.Command_SetOwner:
		return c.setOwner(op.SetOwner)
	case *metapb.Command_SetTimes:
		return c.setTimes(op.SetTimes)
	case *metapb.Command_SetReplication:
		return c.setReplication(op.SetReplication)
	case *metapb.Command_Truncate:
		return c.truncate(op.Truncate)
	case *metapb.Command_Concat:
		return c.concat(op.Concat)
	case *metapb.Command_SetQuota:
		return c.setQuota(op.SetQuota)
	case *metapb.Command_SetAcl:
		return c.editACL(op.SetAcl, acl.Replace)
	case *metapb.Command_ModifyAcl:
		return c.editACL(op.ModifyAcl, acl.Modify)
	case *metapb.Command_RemoveAclEntries:
		return c.editACL(op.RemoveAclEntries, acl.Remove)
	case *metapb.Command_RemoveDefaultAcl:
		return c.editACL(op.RemoveDefaultAcl, acl.RemoveDefaults)
	case *metapb.Command_RemoveAcl:
		return c.editACL(op.RemoveAcl, acl.Strip)
	case *metapb.Command_SetXattr:
		return c.setXattr(op.SetXattr)
	case *metapb.Command_RemoveXattr:
		return c.removeXattr(op.RemoveXattr)

	case *metapb.Command_Create:
		return c.create(op.Create)
	case *metapb.Command_Append:
		return c.append(op.Append)
	case *metapb.Command_AddBlock:
		return c.addBlock(op.AddBlock)
	case *metapb.Command_AbandonBlock:
		return c.abandonBlock(op.AbandonBlock)
	case *metapb.Command_Fsync:
		return c.fsync(op.Fsync)
	case *metapb.Command_Complete:
		return c.complete(op.Complete)
	case *metapb.Command_NewStamp:
		return c.newStamp(op.NewStamp)
	case *metapb.Command_UpdatePipeline:
		return c.updatePipeline(op.UpdatePipeline)
	case *metapb.Command_BeginUpload:
		return c.beginUpload(op.BeginUpload)
	case *metapb.Command_PublishUpload:
		return c.publishUpload(op.PublishUpload)
	case *metapb.Command_AbortUpload:
		c.abortUpload(op.AbortUpload)

	case *metapb.Command_BeginTerm:
		c.beginTerm()
	case *metapb.Command_RegisterDatanode:
		c.registerDatanode(op.RegisterDatanode)
	case *metapb.Command_ChangeDatanode:
		return c.changeDatanode(op.ChangeDatanode)
	case *metapb.Command_SetSafeMode:
		c.counters().SafeMode = op.SetSafeMode
	case *metapb.Command_AddGrant:
		return c.addGrant(op.AddGrant)
	case *metapb.Command_Revoke:
		return c.revokeByID(op.Revoke)
	case *metapb.Command_Enroll:
		c.enroll(op.Enroll)
	case *metapb.Command_ChangePolicy:
		return c.changePolicy(op.ChangePolicy)
	case *metapb.Command_Amend:
		c.amend(op.Amend)
	case *metapb.Command_Deleted:
		c.deleted(op.Deleted)
	case *metapb.Command_Reap:
		c.reap()
	case *metapb.Command_BeginRecovery:
		c.beginRecovery(op.BeginRecovery)
	case *metapb.Command_FinishRecovery:
		c.finishRecovery(op.FinishRecovery)
	default:
		// Skipping it would let this namenode drift from the others.
		panic(kv.Fatal{Err: fmt.Errorf("the log holds a command that this version of gofs does not know: %v", command)})
	}
	return nil
}

// counters returns the superblock for changing.
func (c *change) counters() *metapb.Superblock {
	c.superChanged = true
	return c.Superblock()
}

// take returns a counter's value and advances it.
func take[N integer](counter *N) N {
	*counter++
	return *counter - 1
}

func (c *change) flush() {
	if c.superChanged {
		c.writer.Put(superblockKey, encode(c.super))
	}
}

// beginTerm gives a new leader the number that datanodes tell its orders by.
// Following the clock keeps it rising even across a restore of older state.
func (c *change) beginTerm() {
	super := c.counters()
	super.Term = max(super.Term+1, uint64(c.now))
	c.result.Superblock = super
}
