//go:build interop

package hosts

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gofs/e2e/harness"
	"gofs/internal/testcluster/wait"
)

// capture returns every packet that crosses the switch while do runs.
func capture(t *testing.T, network *harness.Network, do func()) []byte {
	var fd int
	var err error
	everyProtocol := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	network.OnSwitch(func() {
		fd, err = unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, int(everyProtocol))
	})
	check(t, err)
	defer func() { _ = unix.Close(fd) }()
	check(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 512<<20)) // so that it can be read afterwards

	do()
	stats, err := unix.GetsockoptTpacketStats(fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil || stats.Drops > 0 {
		t.Fatalf("the capture has gaps: %+v, %v", stats, err)
	}
	var packets []byte
	buf := make([]byte, 1<<17)
	for range stats.Packets {
		n, err := unix.Read(fd, buf)
		check(t, err)
		packets = append(packets, buf[:n]...)
	}
	return packets
}

func TestNoContentsCrossTheNetworkInTheClear(t *testing.T) {
	network := harness.NewNetwork(t)
	first, join := found(network)
	laptop, contents, name := network.AddHost(), rand.Text(), rand.Text()
	text := strings.Repeat(contents+"\n", 80_000)
	laptop.WriteFile(name, text)

	var token string
	packets := capture(t, network, func() {
		addHost(network, join+" --namenode")
		addHost(network, join)
		addHost(network, join)
		token = strings.TrimSpace(first.Must("token", "create", "alice").Stdout)
		laptop.WriteFile("ca.pem", first.Must("admin", "authority").Stdout)
		alice := laptop.With("GOFS_TOKEN=" + token)
		// One replica of each small block makes both workers map, and so shuffle.
		alice.Must("-D", "dfs.blocksize=128k", "-D", "dfs.replication=1", "-put", name, name)
		alice.Must("jar", "sort", "-D", "mapreduce.job.reduces=2", name, "sorted")
		alice.Must("-setrep", "-w", "2", name)
		first.Must("admin", "backup", "backup")
		for _, line := range []string{
			"gofs -cat 'sorted/part-*'",
			`curl --silent --fail --noproxy '*' --location-trusted --cacert ca.pem --oauth2-bearer "$GOFS_TOKEN" ` +
				"'https://" + first.IP + ":9870/webhdfs/v1/user/alice/" + name + "?op=OPEN'",
		} {
			if got := alice.MustFinish(alice.Shell(line)).Stdout; got != text {
				t.Errorf("%s gave %.100q", line, got)
			}
		}
	})
	secret, err := os.ReadFile(first.Home + "/secret")
	check(t, err)
	for what, hidden := range map[string]string{
		"contents": contents, "file's name": name, "token": token, "user's name": "alice",
		"join secret": secretWord.FindString(join), "cluster's secret": strings.TrimSpace(string(secret)),
	} {
		if bytes.Contains(packets, []byte(hidden)) {
			t.Errorf("the capture holds the %s", what)
		}
	}
	if len(packets) < 5*len(text) {
		t.Errorf("the capture has %d bytes, too few for all that has moved", len(packets))
	}

	// The same search does find what a stock client reads.
	first.Must("admin", "allow-network", laptop.IP, "--trusted")
	stock := laptop.With("GOFS_ADDR="+first.IP, "HADOOP_USER_NAME=alice")
	wait.Until(t, "the datanodes let the stock client in", func() bool { return stock.Run("-cat", name).Code == 0 })
	if !bytes.Contains(capture(t, network, func() { stock.Must("-cat", name) }), []byte(contents)) {
		t.Error("the capture is blind")
	}
}
