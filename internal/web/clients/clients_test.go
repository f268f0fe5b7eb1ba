package clients

import (
	"errors"
	"io/fs"
	"testing"

	"gofs/internal/testcluster"
	"gofs/internal/wire/auth"
)

func TestAClientIsSharedUntilItsLastUserIsDone(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, testcluster.Options{})
	clients := NewPool(cluster.Keys(), cluster.Settings())
	defer clients.Close()
	borrow := func(user string) *Shared {
		shared, err := clients.Borrow(auth.Peer{Rank: auth.User, User: user}, cluster.Addrs())
		if err != nil {
			t.Fatal(err)
		}
		return shared
	}
	first, others := borrow("ann"), borrow("bob")
	clients.Release(first)
	clients.Release(others)
	if again := borrow("ann"); again != first || others == first {
		t.Fatal("each user should have one client")
	}

	clients.Close() // as if they had expired
	if _, err := first.Files.Stat(t.Context(), "/"); err != nil {
		t.Errorf("a client was closed while in use: %v", err)
	}
	clients.Release(first)
	if _, err := first.Files.Stat(t.Context(), "/"); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("a client that nobody holds is still open: %v", err)
	}
}
