package shuffle

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"gofs/internal/engine/records"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/ipc"
	"gofs/internal/wire/listen"
	"gofs/proto/gofspb"
)

func TestOnlyAJobsUserGetsItsMapOutput(t *testing.T) {
	dir := t.TempDir()
	sorter := &records.Sorter{Dir: dir, Factor: 2, Partitions: 2}
	if err := sorter.Add(1, []byte("key"), nil); err != nil {
		t.Fatal(err)
	}
	if _, err := sorter.Finish(filepath.Join(dir, FileName(7))); err != nil {
		t.Fatal(err)
	}
	keys := auth.NewKeyring(auth.NewSecret())
	server := ipc.NewServer(&auth.Gate{Keys: keys}, nil, listen.NewPort("rpc", listen.Options{}))
	Serve(server, func(job string) (string, string, bool) { return "alice", dir, job == "hers" })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() { server.Serve(t.Context(), listener) })

	outputs := []*gofspb.MapOutputs{{Node: "there", Address: listener.Addr().String(), Attempts: []int32{7}, Maps: []int32{0}}}
	for _, test := range []struct {
		user, job string
		partition int32
		want      string
	}{{"alice", "hers", 1, "key"}, {"bob", "hers", 1, ""}, {"alice", "other", 1, ""}, {"alice", "hers", 2, ""}} {
		fetcher := Fetcher{Job: test.job, Partition: test.partition, Credential: keys.CredentialFor(auth.Peer{User: test.user}, time.Hour)}
		var got string
		err := sorter.Merge(fetcher.Sources(t.Context(), outputs), func(s records.Stream) error {
			key, _, _ := s.Next()
			got = string(key)
			return s.Err()
		})
		if _, lost := errors.AsType[*LostError](err); got != test.want || lost != (test.want == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestOnlyFilesOfTheJobsOwnAreServed(t *testing.T) {
	dir := t.TempDir()
	name := func(attempt int32) string { return filepath.Join(dir, FileName(attempt)) }
	err := errors.Join(os.WriteFile(name(0), nil, 0o600), os.Symlink(FileName(0), name(1)), syscall.Mkfifo(name(2), 0o600), os.Mkdir(name(3), 0o700))
	if os.Getuid() == 0 { // as a hard link to another's file would be
		err = errors.Join(err, os.WriteFile(name(4), nil, 0o600), os.Chown(name(4), 1, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	for attempt := range int32(5) {
		file, err := openOutput(dir, attempt)
		if _ = file.Close(); (err == nil) != (attempt == 0) {
			t.Errorf("%s: %v", FileName(attempt), err)
		}
	}
}
