// Command mutants shows that the reliability tests can fail. It takes one safeguard
// at a time out of gofs, in an overlay that leaves the source as it is, and expects
// the test that guards it to turn from green to red. Run it in the module's root.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

type mutant struct {
	name string
	// The file must hold sound exactly once.
	file, sound, broken string
	// The test must fail with this complaint, and so not merely fail to build.
	pkg, test, complaint string
}

var mutants = []mutant{
	{
		name: "no retry cache",
		file: "namenode/namespace/apply.go", sound: "c.recall(command.Call)", broken: "c.recall(nil)",
		pkg: "./e2e/chaos", test: "TestCallsWhoseRepliesAreLostTakeEffectOnce", complaint: "is not linearizable (Illegal)",
	},
	{
		name: "reads without the lease",
		file: "namenode/metastore/commit.go", sound: "if !s.holdsLease() {", broken: "if false {",
		pkg: "./e2e/chaos", test: "TestDeposedLeaderServesNoStaleRead", complaint: "is not linearizable (Illegal)",
	},
	{
		name: "no sync of a replica's bytes",
		file: "datanode/blockstore/files.go", sound: "f.volume.synced(f.data.Sync())", broken: "nil",
		pkg: "./datanode/blockstore", test: "TestPromisesSurviveTheFailureOfEachCall", complaint: "promised stamp",
	},
	{
		name: "no sync of the raft log",
		file: "namenode/metastore/raftlog/segment.go", sound: "s.file.Sync()", broken: "nil",
		pkg: "./namenode/metastore/raftlog", test: "TestPromisesSurviveTheFailureOfEachCall", complaint: "promised entries",
	},
}

func main() {
	code := 0
	for _, m := range mutants {
		if err := m.try(); err != nil {
			fmt.Printf("%s: %v\n", m.name, err)
			code = 1
		} else {
			fmt.Printf("%s: caught by %s\n", m.name, m.test)
		}
	}
	os.Exit(code)
}

func (m mutant) try() error {
	// The data that a failing test keeps goes here too.
	dir, err := os.MkdirTemp("", "gofs-mutant")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlay, err := m.writeOverlay(dir)
	if err != nil {
		return err
	}
	if output, err := m.runTest(dir, ""); err != nil {
		return fmt.Errorf("%s fails even with the safeguard: %w\n%s", m.test, err, output)
	}
	if output, err := m.runTest(dir, "-overlay="+overlay); err == nil || !bytes.Contains(output, []byte(m.complaint)) {
		return fmt.Errorf("%s did not fail with %q:\n%s", m.test, m.complaint, output)
	}
	return nil
}

func (m mutant) writeOverlay(dir string) (path string, err error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	}
	if bytes.Count(source, []byte(m.sound)) != 1 {
		return "", fmt.Errorf("%s no longer holds %q exactly once", m.file, m.sound)
	}
	original, err := filepath.Abs(m.file)
	if err != nil {
		return "", err
	}
	path, mutated := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "mutant.go")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {original: mutated}})
	return path, errors.Join(err,
		os.WriteFile(mutated, bytes.Replace(source, []byte(m.sound), []byte(m.broken), 1), 0o600), os.WriteFile(path, overlay, 0o600))
}

// runTest passes the flag in GOFLAGS, so that it also reaches the gofs that the test builds.
func (m mutant) runTest(tempDir, goFlag string) ([]byte, error) {
	cmd := exec.Command("go", "test", "-count=1", "-run=^"+m.test+"$", m.pkg)
	cmd.Env = append(os.Environ(), "TMPDIR="+tempDir, "GOFLAGS="+os.Getenv("GOFLAGS")+" "+goFlag)
	return cmd.CombinedOutput()
}
