package workload_test

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"testing"

	"gofs/client"
	"gofs/internal/testcluster"
	"gofs/internal/workload"
)

// liar says that it has made each change, and makes none but to write a wrong file.
type liar struct{ workload.FS }

func (liar) MkdirAll(context.Context, string, fs.FileMode) error { return nil }
func (liar) Rename(context.Context, string, string) error        { return nil }
func (liar) RemoveAll(context.Context, string) error             { return nil }

func (l liar) WriteFile(ctx context.Context, name string, data []byte) error {
	return l.FS.WriteFile(ctx, name, make([]byte, len(data)))
}

func connect(t *testing.T) *client.Client {
	c, err := client.Connect(t.Context(), client.WithCluster(testcluster.Start(t, testcluster.Options{}).Config()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestWorkloadsCatchALiar(t *testing.T) {
	t.Parallel()
	honest := workload.Native(connect(t))
	for name, run := range map[string]workload.Calls{
		"mkdir": workload.Mkdir, "rename": workload.Rename, "delete": workload.Delete,
		"write": workload.WriteSmall[workload.FS], "read": workload.ReadSmall[workload.FS],
	} {
		dirs, err := workload.Scatter(t.Context(), honest, "/"+name)
		if err != nil {
			t.Fatal(err)
		}
		if result, err := run(t.Context(), []workload.FS{honest, honest}, workload.Load{Dirs: dirs, Count: 5}); err != nil || result.Calls != 5 {
			t.Errorf("%s made %d calls, want 5: %v", name, result.Calls, err)
		}
		if _, err := run(t.Context(), []workload.FS{liar{honest}}, workload.Load{Dirs: dirs, Seed: 1, Count: 5}); err == nil {
			t.Errorf("%s believed the liar", name)
		}
	}
}

func TestCompare(t *testing.T) {
	t.Parallel()
	if err := workload.Compare(workload.Words(999), workload.Words(999)); err != nil {
		t.Error(err)
	}
	if workload.Compare(workload.Noise(999), workload.Noise(998)) == nil {
		t.Error("a missing byte went unseen")
	}
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	c := connect(t)
	digest := workload.CountLines([]byte("a b\nc\nb\n"), workload.CountWords).Digest()
	anyOrder, sorted := workload.Answer{Digest: digest}, workload.Answer{Digest: digest, Key: bytes.Clone}
	total := workload.Answer{Digest: digest, Key: bytes.Clone, AcrossParts: true}
	for _, test := range []struct {
		answer             workload.Answer
		first, second, err string
	}{
		{anyOrder, "c\t1\nb\t2\n", "a\t1\n", ""},
		{anyOrder, "c\t1\nb\t1\n", "a\t1\n", "not the 3"},
		{sorted, "c\t1\nb\t2\n", "a\t1\n", "out of order"},
		{sorted, "b\t2\nc\t1\n", "a\t1\n", ""},
		{total, "b\t2\nc\t1\n", "a\t1\n", "out of order"},
		{total, "a\t1\n", "b\t2\nc\t1\n", ""},
	} {
		for name, text := range map[string]string{"/out/part-0": test.first, "/out/part-1": test.second} {
			if err := c.WriteFile(t.Context(), name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		err := test.answer.Check(t.Context(), c, "/out")
		if (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
			t.Errorf("%q and %q gave %v, want %q", test.first, test.second, err, test.err)
		}
	}
}
