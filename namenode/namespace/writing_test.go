package namespace_test

import (
	"slices"
	"testing"

	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/namenode/namespace"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
	"gofs/proto/metapb"
)

func TestOneWriterAtATime(t *testing.T) {
	m, _ := inMemory(t)
	m.must(create("/f", false))
	m.must(chmod("/f", 0o666))
	m.refuses(fserr.BeingWritten, create("/f", false))
	m.refuses(fserr.BeingWritten, appendTo("/f"))
	m.refuses(fserr.BeingWritten, truncate("/f", 0))
	m.as("mallory").refuses(fserr.LeaseLost, addBlock("/f", nil, 1))
	m.as("mallory").refuses(fserr.LeaseLost, complete("/f", nil))
}

func TestWriterFollowsItsFile(t *testing.T) {
	m, _ := inMemory(t)
	next := addBlock("/f", nil, 1)
	next.GetAddBlock().Request.FileId = &m.must(create("/f", false)).Inode.Id
	m.must(rename2("/f", "/g", false))
	m.must(next)
	m.must(create("/g", true))
	m.refuses(fserr.NotFound, next)
}

func TestWriterCallsCanBeRepeated(t *testing.T) {
	m, _ := inMemory(t)
	m.must(create("/f", false))
	var last *hadooppb.Block
	for range 2 {
		block := m.must(addBlock("/f", last, 1, 2)).Block
		if again := m.must(addBlock("/f", last, 3, 4)).Block; again.Id != block.Id || !slices.Equal(again.Storages, block.Storages) {
			t.Fatalf("got %v, then %v", block, again)
		}
		last = reported(block, blockSize)
	}
	if m.must(complete("/f", nil)).Done {
		t.Error("closed without the last block's length")
	}
	for range 2 {
		if !m.must(complete("/f", last)).Done {
			t.Error("did not close")
		}
	}
}

func TestLengthsAreChecked(t *testing.T) {
	m, _ := inMemory(t)
	m.ok(m.write(create("/f", false), "/f", 100))
	block := m.must(appendTo("/f")).Block
	m.refuses(fserr.InvalidArgument, complete("/f", reported(block, 99)))
	m.refuses(fserr.InvalidArgument, complete("/f", reported(block, blockSize+1)))
}

func TestAppendLeavesUnavailableReplicasBehind(t *testing.T) {
	m, store := inMemory(t)
	m.ok(m.write(create("/f", false), "/f", 100))
	m.refuses(fserr.NoDatanodes, appendTo("/f", 1, 2))
	m.ok(m.write(appendTo("/f", 1), "/f", 100))
	view := namespace.NewView(store, nil)
	block := view.Block(ids.Block(m.stat("/f").File.LastBlock))
	if !slices.Equal(block.Storages, []uint64{2}) || !slices.Equal(block.Bad, []uint64{1}) || view.IsDoomed(1, ids.Block(block.Id)) {
		t.Errorf("the block is now %v", block)
	}
}

func TestPipelineNeedsANewStamp(t *testing.T) {
	m, _ := inMemory(t)
	m.must(create("/f", false))
	old := reported(m.must(addBlock("/f", nil, 1, 2)).Block, 10)
	update := func(stamp int64) *metapb.Command {
		renewed := &hadooppb.Block{Id: old.Id, Stamp: &stamp, Length: old.Length}
		request := &hadooppb.UpdatePipelineRequest{Writer: new(writer), OldBlock: old, NewBlock: renewed}
		return &metapb.Command{Op: &metapb.Command_UpdatePipeline{UpdatePipeline: &metapb.UpdatePipeline{Request: request, Pipeline: []uint64{2, 3}}}}
	}
	issued := m.must(&metapb.Command{Op: &metapb.Command_NewStamp{NewStamp: &hadooppb.NewStampRequest{Block: old, Writer: new(writer)}}}).Block
	m.refuses(fserr.InvalidArgument, update(old.GetStamp()))
	m.refuses(fserr.InvalidArgument, update(issued.Stamp+1))
	m.must(update(issued.Stamp))
	m.refuses(fserr.Other, complete("/f", old))
	m.must(complete("/f", reported(issued, 20)))
}

func TestLeaseRecovery(t *testing.T) {
	m, _ := inMemory(t)
	leader := m.asLeader()
	id := m.must(create("/f", false)).Inode.Id
	block := m.must(addBlock("/f", nil, 1, 2)).Block
	if leader.must(beginRecovery(id, "an earlier writer")).Block != nil {
		t.Fatal("took the file from a writer that was not named")
	}
	first := leader.must(beginRecovery(id, writer)).Block
	m.refuses(fserr.LeaseLost, complete("/f", reported(block, 10)))
	m.refuses(fserr.Recovering, appendTo("/f"))

	second := leader.must(beginRecovery(id, "")).Block
	leader.must(finishRecovery(first, 5, 1))
	leader.must(finishRecovery(second, 7, 2))
	if file := m.stat("/f").File; file.Length != 7 || file.Lease != nil {
		t.Errorf("the file is now %v", file)
	}
}

func beginUpload(m machine, path string) (publish func(overwrite bool) *metapb.Command, block *metapb.Block) {
	op := &metapb.BeginUpload{Request: createRequest(path, true), Pipeline: []uint64{1}}
	result := m.must(&metapb.Command{Op: &metapb.Command_BeginUpload{BeginUpload: op}})
	return func(overwrite bool) *metapb.Command {
		closing := complete(path, reported(result.Block, 10)).GetComplete()
		closing.FileId = &result.Inode.Id
		request := &gofspb.PublishUploadRequest{Complete: closing, Overwrite: overwrite, CreateParent: true}
		return &metapb.Command{Op: &metapb.Command_PublishUpload{PublishUpload: request}}
	}, result.Block
}

func TestUploadsRaceForAName(t *testing.T) {
	m, store := inMemory(t)
	winner, _ := beginUpload(m, "/dir/f")
	loser, lost := beginUpload(m, "/dir/f")
	abandoned, left := beginUpload(m, "/dir/f")
	if m.stat("/dir") != nil {
		t.Error("an unfinished upload is visible")
	}
	m.must(winner(false))
	m.refuses(fserr.Exists, loser(false))
	m.asLeader().must(beginRecovery(left.File, writer))
	m.refuses(fserr.LeaseLost, abandoned(true))
	for _, block := range []*metapb.Block{lost, left} {
		if !namespace.NewView(store, nil).IsDoomed(1, ids.Block(block.Id)) {
			t.Errorf("%v was left on its datanode", block)
		}
	}
}

func TestAmendmentsOfAChangedRecordAreDropped(t *testing.T) {
	m, store := inMemory(t)
	m.ok(m.write(create("/f", false), "/f", 100))
	view := namespace.NewView(store, nil)
	seen := view.Block(ids.Block(m.stat("/f").File.LastBlock))
	m.must(setReplication("/f", 3))
	amend := &metapb.Amend{
		Changes: []*metapb.Amend_Change{{Block: seen.Id, Revision: seen.Revision, Storages: []uint64{1}, Delete: []uint64{2}}},
		Strays:  []*metapb.Amend_Stray{{Block: seen.Id, Storage: 2}, {Block: seen.Id + 1, Storage: 2}, {Block: 5, Storage: 2}},
	}
	if m.asLeader().must(&metapb.Command{Op: &metapb.Command_Amend{Amend: amend}}).Done {
		t.Error("the amendment held")
	}
	if storages := view.StoragesWithDeletions(); len(storages) > 0 {
		t.Errorf("deletions were queued on %v", storages)
	}
}

func TestRevivedStateDeletesNothing(t *testing.T) {
	m, store := inMemory(t)
	_, uploading := beginUpload(m, "/upload")
	m.ok(m.write(create("/f", false), "/f", 100))
	m.must(remove("/f", false))

	namespace.Revive(store, 7, 0)
	view := namespace.NewView(store, nil)
	if len(view.StoragesWithDeletions()) > 0 || view.IssuedHere(ids.Block(uploading.Id)) || len(slices.Collect(view.OpenFiles())) > 0 {
		t.Error("the old history can still cause deletions")
	}
	if _, block := beginUpload(m, "/new"); block.Id>>32 == uploading.Id>>32 {
		t.Errorf("block %d continues the old history's numbers", block.Id)
	}
}

func TestClaimedLengthsCannotOverflow(t *testing.T) {
	m, _ := inMemory(t)
	huge := create("/f", false)
	*huge.GetCreate().BlockSize = 1 << 62
	m.refuses(fserr.InvalidArgument, huge)
	*huge.GetCreate().BlockSize = config.MaxBlockSize
	m.must(huge)
	var last *hadooppb.Block
	for range 1<<50/config.MaxBlockSize + 1 {
		last = reported(m.must(addBlock("/f", last, 1)).Block, config.MaxBlockSize)
	}
	m.refuses(fserr.InvalidArgument, complete("/f", last))
}

func TestUploadsReplaceAsRenamesDo(t *testing.T) {
	root, _ := inMemory(t)
	alice, bob := root.as("alice"), root.as("bob")
	root.must(mkdirs("/tmp", 0o1777))
	early, _ := beginUpload(bob, "/tmp/f")
	alice.ok(alice.write(create("/tmp/f", false), "/tmp/f", 1))
	alice.must(chmod("/tmp/f", 0o466))
	bob.refuses(fserr.Permission, early(true))
	own, _ := beginUpload(alice, "/tmp/f")
	alice.must(own(true))
}
