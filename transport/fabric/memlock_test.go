//go:build linux && !static

package fabric_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/gorun-mpi/gorun/transport"
	"github.com/gorun-mpi/gorun/transport/choose"
	"github.com/gorun-mpi/gorun/transport/fabric"
)

func TestVerbsUnderLowLockedMemory(t *testing.T) {
	if !fabric.InGuest {
		t.Skip("it needs the guest's device")
	}
	if os.Getuid() == 0 { // whom the limit does not bind
		again := exec.Command("sh", "-c", `ulimit -l 64 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
		again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	const reason = "`ulimit -l` allows 64 KiB"
	notices := func(names ...string) []string {
		set, err := choose.Open(transport.Config{}, nil, len(names) > 1, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer set.Close()
		var hosts []choose.Host
		for _, name := range names {
			hosts = append(hosts, choose.Host{Name: name, Card: set.Card()})
		}
		return set.Explain(hosts, false)
	}
	if got := notices("a"); len(got) != 0 {
		t.Errorf("one host: got %q, want silence", got)
	}
	if got := notices("a", "b"); len(got) != 1 || !strings.Contains(got[0], "no RDMA on a, b ("+reason) {
		t.Errorf("two hosts: got %q, want one warning with the reason", got)
	}
	if _, err := choose.Open(transport.Config{}, []string{"fabric"}, true, nil); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("--transport fabric: got %v, want the reason", err)
	}
}
