//go:build interop

package hosts

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"gofs/e2e/harness"
)

var manualCommand = regexp.MustCompile(`(?m)^    (\w+)\$ (.*)$`)

// load works until the file "stop" appears, says when it ends each round, and ends
// at the first error. The streamed upload stays open through every restart.
const load = `
(while [ ! -e stop ]; do cat orders.txt; sleep 0.05; done) | tee streamed | gofs -put - streamed &
upload=$!
while [ ! -e stop ]; do
	gofs -put -f large large
	gofs -cat large | cmp - large
	gofs -appendToFile orders.txt appended
	cat orders.txt >>appended
	gofs jar ordercount input again 2>job.log || { cat job.log >&2; exit 1; }
	gofs -cat again/part-r-00000 | cmp - expected
	gofs -rm -r -skipTrash again >/dev/null
	echo round
done
wait $upload
gofs -cat streamed | cmp - streamed
gofs -cat appended | cmp - appended`

// TestTheManualsCluster runs the commands of docs/cluster.md, each on the host that
// its prompt names.
func TestTheManualsCluster(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cluster.md")
	check(t, err)
	orders, err := os.ReadFile("../../examples/orders.txt")
	check(t, err)
	network, hosts := harness.NewNetwork(t), map[string]*harness.Host{}
	laptop := network.AddHost()
	hosts["laptop"] = laptop
	laptop.WriteFile("orders.txt", string(orders))

	var secret, restart, printed string
	var members []*harness.Host
	for _, match := range manualCommand.FindAllStringSubmatch(string(manual), -1) {
		name, line := match[1], match[2]
		if name == "each" {
			restart = line
			continue
		}
		if hosts[name] == nil {
			hosts[name] = network.AddHost()
			hosts[name].Dir = laptop.Dir // in place of carrying files over
			members = append(members, hosts[name])
		}
		printed = hosts[name].MustFinish(hosts[name].Shell(strings.ReplaceAll(line, "gofs_SECRET", secret))).Stdout
		if secret == "" {
			secret = secretWord.FindString(printed)
		}
	}
	listed := members[0].Must("admin", "hosts").Stdout
	if len(members) != 6 || strings.Count(listed, "namenode") != 3 || strings.Count(listed, "datanode") != 3 || restart == "" {
		t.Fatalf("the manual has made %d hosts:\n%s", len(members), listed)
	}
	counted := laptop.MustFinish(laptop.Shell(`cut -f 1,2 orders.txt | sort -u | cut -f 2 | sort | uniq -c | awk '$2 != 0 {print $2 "\t" $1}'`)).Stdout
	if printed != counted {
		t.Fatalf("ordercount gave\n%s\nand not\n%s", printed, counted)
	}

	laptop.WriteFile("expected", counted)
	laptop.WriteFile("large", strings.Repeat(rand.Text(), 1<<20))
	restartUnderLoad(t, laptop, members, restart)
	for _, host := range members {
		if logs := host.MustFinish(host.Shell(`find "$GOFS_HOME" -name '*.log*' -exec cat {} +`)).Stdout; strings.Contains(logs, "gofs_") {
			t.Errorf("the logs of %s hold a secret:\n%s", host.IP, logs)
		}
	}
}

func restartUnderLoad(t *testing.T, laptop *harness.Host, members []*harness.Host, restart string) {
	var complaints strings.Builder
	cmd := laptop.Shell(load)
	cmd.Stderr = &complaints
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	rounds := make(chan struct{})
	go func() {
		defer close(rounds)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			select {
			case rounds <- struct{}{}:
			default: // so that the load never waits for the test
			}
		}
	}()
	defer func() {
		laptop.WriteFile("stop", "")
		for range rounds {
		}
		if err := cmd.Wait(); err != nil || complaints.Len() > 0 {
			t.Errorf("the load: %v\n%s", err, &complaints)
		}
	}()
	<-rounds
	for _, host := range members {
		before := host.Status().PIDs()
		host.MustFinish(host.Shell(restart))
		if after := host.Status().PIDs(); len(after) != 1 || fmt.Sprint(after) == fmt.Sprint(before) {
			t.Fatalf("%s ran %v, and now runs %v", host.IP, before, after)
		}
		<-rounds
	}
}
