package namenode_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/fserr"
	"gofs/internal/ids"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/hadooppb"
)

func TestBlockRanges(t *testing.T) {
	c := start(t, 1, 1, nil)
	c.write("/f", 3*blockSize+1, 1)
	for span, want := range map[[2]int64]string{
		{0, math.MaxInt64}:         "[0 1 2 3]",
		{blockSize, math.MaxInt64}: "[1 2 3]",
		{blockSize - 1, 2}:         "[0 1]",
		{blockSize, blockSize}:     "[1]",
		{3 * blockSize, 1}:         "[3]",
		{3*blockSize + 1, 1}:       "[]",
	} {
		reply, err := rpc.GetBlockLocations.Call(t.Context(), c.calls, &hadooppb.LocationsRequest{Path: new("/f"), Offset: &span[0], Length: &span[1]})
		c.ok(err)
		var got []int64
		for _, block := range reply.Locations.Blocks {
			got = append(got, block.GetOffset()/blockSize)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("the range %v has the blocks %v, want %s", span, got, want)
		}
	}
}

func TestListingGivesNoTokenForAnUnreadableFile(t *testing.T) {
	c := start(t, 1, 1, nil)
	c.ok(c.files.WriteFile(t.Context(), "/private", []byte("x"), client.Mode(0o600)))
	c.ok(c.files.WriteFile(t.Context(), "/public", []byte("x")))
	request := &hadooppb.ListingRequest{Path: new("/"), StartAfter: []byte{}, WithLocations: new(true)}
	reply, err := rpc.GetListing.Call(t.Context(), c.caller("alice", c.Addrs()...), request)
	c.ok(err)
	for i, readable := range []bool{false, true} {
		entry := reply.Listing.Entries[i]
		if token := entry.Locations.Blocks[0].Token; (len(token.Password) > 0) != readable {
			t.Errorf("%s came with %v", entry.Name, token)
		}
	}
}

func TestSafeMode(t *testing.T) {
	c := start(t, 1, 1, nil)
	data := c.write("/f", 10, 1)
	set := func(user string, action hadooppb.SafeModeRequest_Action) error {
		_, err := rpc.SetSafeMode.Call(t.Context(), c.caller(user, c.Addrs()...), &hadooppb.SafeModeRequest{Action: &action})
		return err
	}
	if err := set("alice", hadooppb.SafeModeRequest_ENTER); !errors.Is(err, fserr.Permission) {
		t.Errorf("an ordinary user got %v", err)
	}
	c.ok(set("", hadooppb.SafeModeRequest_ENTER))
	if err := c.files.Remove(t.Context(), "/f"); !errors.Is(err, fserr.SafeMode) {
		t.Errorf("a change got %v", err)
	}
	c.expect("/f", data)
	c.ok(set("", hadooppb.SafeModeRequest_LEAVE))
	c.ok(c.files.Remove(t.Context(), "/f"))
}

// abandon leaves a file open with data flushed, and nobody renewing its lease.
func (c *cluster) abandon(name string, data []byte) {
	// This client takes the limit for the default, and so renews far too seldom.
	w, err := c.connect(c.Addrs()).Create(c.t.Context(), name)
	c.ok(err)
	_, err = w.Write(data)
	c.ok(errors.Join(err, w.Flush()))
}

func TestSilentWritersFileClosesItself(t *testing.T) {
	c := start(t, 1, 3, config.Config{config.LeaseHardLimit.Name: "2s"})
	data := random(1000)
	c.abandon("/f", data)
	c.StopDatanode(0)
	wait.Until(t, "the file is closed", func() bool {
		reply, err := rpc.IsFileClosed.Call(t.Context(), c.calls, &hadooppb.PathRequest{Path: new("/f")})
		return err == nil && reply.GetResult()
	})
	c.expect("/f", data)
}

func TestAppendTakesOverFromASilentWriter(t *testing.T) {
	c := start(t, 1, 1, config.Config{config.LeaseSoftLimit.Name: "200ms"})
	data := random(2000)
	c.abandon("/f", data[:1000])
	var w *client.Writer
	wait.Until(t, "the file can be appended to", func() bool {
		w, _ = c.files.Append(t.Context(), "/f")
		return w != nil
	})
	_, err := w.Write(data[1000:])
	c.ok(errors.Join(err, w.Close()))
	c.expect("/f", data)
}

func TestAppendingGivesNoRightToRead(t *testing.T) {
	c := start(t, 1, 1, nil)
	c.ok(c.files.WriteFile(t.Context(), "/drop", []byte("private"), client.Mode(0o622)))
	reply, err := rpc.Append.Call(t.Context(), c.caller("alice", c.Addrs()...), &hadooppb.AppendRequest{Path: new("/drop"), Writer: new("w")})
	c.ok(err)
	if c.Keys().CheckBlockToken(reply.Block.Token, ids.Block(reply.Block.Block.GetId()), auth.Read) == nil {
		t.Error("the writer's token reads the block")
	}
}

func TestOversizedRequestsStayOutOfTheLog(t *testing.T) {
	c := start(t, 1, 1, nil)
	long := strings.Repeat("x", 100_000)
	_, pathErr := rpc.Delete.Call(t.Context(), c.calls, &hadooppb.DeleteRequest{Path: &long, Recursive: new(true)})
	_, userErr := rpc.MakeHome.Call(t.Context(), c.caller(long[:40_000], c.Addrs()...), nil)
	if !errors.Is(pathErr, fserr.InvalidArgument) || !errors.Is(userErr, fserr.Permission) {
		t.Errorf("got %.100v and %.100v", pathErr, userErr)
	}
}
