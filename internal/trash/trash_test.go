package trash

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"gofs/client"
	"gofs/internal/config"
	"gofs/internal/testcluster"
	"gofs/internal/testcluster/wait"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a new cluster's superuser, and an ordinary user's trash.
func start(t *testing.T, settings config.Config) (*client.Client, *Can) {
	t.Helper()
	t.Parallel()
	cluster := testcluster.Start(t, testcluster.Options{Settings: settings})
	connect := func(options ...client.Option) *client.Client {
		c, err := client.Connect(t.Context(), append(options, client.WithCluster(cluster.Config()))...)
		must(t, err)
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
	can, err := Open(t.Context(), connect(client.WithUser("alice")), nil)
	must(t, err)
	return connect(), can
}

// discard makes a file in the user's home and moves it to the trash.
func discard(t *testing.T, can *Can, name string) string {
	t.Helper()
	must(t, can.client.WriteFile(t.Context(), name, nil))
	target, err := can.Move(t.Context(), can.client.Abs(name))
	must(t, err)
	return target
}

func entries(t *testing.T, can *Can) (names []string) {
	t.Helper()
	for entry, err := range can.client.List(t.Context(), can.root) {
		must(t, err)
		names = append(names, entry.Name())
	}
	return names
}

func TestNothingInTheTrashIsReplaced(t *testing.T) {
	_, can := start(t, nil)
	var targets []string
	for _, name := range []string{"p", "p", "p", "p/q/r", "p/q/r"} {
		targets = append(targets, discard(t, can, name))
	}
	if want := "/user/alice/.Trash/Current/user/alice/p"; targets[0] != want {
		t.Errorf("the first went to %s, want %s", targets[0], want)
	}
	for i, target := range targets {
		if info, err := can.client.Stat(t.Context(), target); err != nil || info.IsDir() || slices.Index(targets, target) != i {
			t.Errorf("%s, of %v, is not a file of its own: %v", target, targets, err)
		}
	}
}

func TestWhatTheTrashRefuses(t *testing.T) {
	root, can := start(t, nil)
	for name, want := range map[string]bool{"/user/alice/.Trash": false, "/user/alice/.Trash/Current/a": false, "/user/alice/.Trashy": true} {
		if can.Takes(name) != want {
			t.Errorf("Takes(%s) is not %t", name, want)
		}
	}
	// The emptier is the superuser, so it must not be handed what the user could not delete.
	must(t, can.client.MkdirAll(t.Context(), "mine", 0o777))
	must(t, root.WriteFile(t.Context(), "/user/alice/mine/theirs/f", nil))
	for name, want := range map[string]error{
		"/": ErrContainsTrash, "/user/alice": ErrContainsTrash, "/user/alice/nope": fs.ErrNotExist, "/user/alice/mine": fs.ErrPermission,
	} {
		if _, err := can.Move(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("moving %s gives %v, want %v", name, err, want)
		}
	}
}

func TestMovesSurviveCheckpoints(t *testing.T) {
	root, can := start(t, nil)
	const files = 20
	var checkpoints sync.WaitGroup
	checkpoints.Go(func() {
		for i := range files {
			if err := can.Checkpoint(t.Context(), time.Unix(int64(i), 0)); err != nil {
				t.Error(err)
			}
		}
	})
	for i := range files {
		discard(t, can, strconv.Itoa(i))
	}
	checkpoints.Wait()
	if total, err := root.ContentSummary(t.Context(), can.root); err != nil || total.Files != files {
		t.Errorf("the trash holds %d files: %v", total.Files, err)
	}
}

func TestCheckpointsLastTheWholeInterval(t *testing.T) {
	_, can := start(t, nil)
	made := time.Date(2031, 2, 3, 4, 5, 6, 900e6, time.UTC).In(time.FixedZone("west", -8*3600))
	for range 2 {
		discard(t, can, "f")
		must(t, can.Checkpoint(t.Context(), made))
	}
	discard(t, can, "f")
	must(t, can.client.MkdirAll(t.Context(), path.Join(can.root, "200101000000-notes"), 0o700))

	due, err := can.Expire(t.Context(), made.Add(24*time.Hour))
	must(t, err)
	if got := entries(t, can); !slices.Equal(got, []string{"200101000000-notes", "310203040506", "310203040506-1", "Current"}) {
		t.Errorf("after a day the trash holds %v", got)
	}
	if late := due.Sub(made) - 24*time.Hour; late <= 0 || late > time.Second {
		t.Errorf("they are due %v after the day is up", late)
	}
	due, err = can.Expire(t.Context(), due)
	must(t, err)
	if got := entries(t, can); !slices.Equal(got, []string{"200101000000-notes", "Current"}) || !due.IsZero() {
		t.Errorf("then it holds %v, due at %v", got, due)
	}
	must(t, can.Empty(t.Context()))
	if got := entries(t, can); !slices.Equal(got, []string{"200101000000-notes"}) {
		t.Errorf("emptied, it holds %v", got)
	}
}

func runEmptier(t *testing.T, root *client.Client, settings config.Config) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { RunEmptier(ctx, root, settings, slog.New(slog.NewTextHandler(t.Output(), nil))) })
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
}

func TestEmptier(t *testing.T) {
	settings := config.Config{config.TrashInterval.Name: "100ms"}
	root, can := start(t, settings)
	discard(t, can, "f")
	runEmptier(t, root, settings)
	wait.Until(t, "the trash is empty", func() bool { return len(entries(t, can)) == 0 })
}

func TestEmptierCatchesUpAtItsStart(t *testing.T) {
	root, can := start(t, nil)
	discard(t, can, "ancient")
	must(t, can.Checkpoint(t.Context(), time.Now().Add(-25*time.Hour)))
	expired := entries(t, can)[0]
	discard(t, can, "old")
	must(t, root.Chtimes(t.Context(), path.Join(can.root, currentName), time.Time{}, time.Now().Add(-2*time.Hour)))
	runEmptier(t, root, nil)
	wait.Until(t, "one checkpoint is made and one is gone", func() bool {
		got := entries(t, can)
		return len(got) == 1 && got[0] != currentName && got[0] != expired
	})
}

func TestCheckpointOfAUserWithNoHome(t *testing.T) {
	_, can := start(t, nil)
	must(t, can.Checkpoint(t.Context(), time.Now()))
}

func TestListingsCanBeBounded(t *testing.T) {
	_, can := start(t, nil)
	discard(t, can, "a")
	discard(t, can, "b")
	for limit, want := range map[int]error{3: ErrTooMany, 4: nil} { // user, alice, a and b
		bounded := &Can{Chute: can.Chute, MaxListed: limit}
		tops, err := bounded.Find(t.Context(), "/")
		must(t, err)
		if _, err := bounded.Unpack(t.Context(), tops); !errors.Is(err, want) {
			t.Errorf("with a limit of %d: got %v, want %v", limit, err, want)
		}
	}
}
