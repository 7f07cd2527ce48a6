package testbed

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestHostsAreApartAndJoined(t *testing.T) {
	t.Parallel()
	exposed := t.TempDir()
	bed := New(t, Options{IPv6: true, Expose: []string{exposed}})
	a, b, c := bed.Hosts[0], bed.Hosts[1], bed.Hosts[2]
	b.Hide("/etc/ssh/ssh_config")
	b.Hide("/etc/debian_version")
	c.Replace("/etc/hosts", "127.0.1.1 c\n")
	c.AddBridge("docker0", "172.17.0.1/16")
	a.Limit(1e9)
	a.Sh(`touch /tmp/private /mnt/shared "$1/exposed"`, exposed)
	for script, want := range map[string]string{
		`ssh b 'hostname; ls /mnt/shared; ! ls /tmp/private'`:                           "b\n/mnt/shared",
		`ssh fd88::3 'getent hosts c; ip -br address | grep -om1 -e ^docker0 -e ^eth0'`: "127.0.1.1       c\ndocker0",
		`ls /etc/ssh/ssh_config; ssh b '! ls /etc/ssh/ssh_config'`:                      "/etc/ssh/ssh_config",
		`ssh b getent hosts c`:   "10.88.0.3       c",
		Rsh + ` c ls ` + exposed: "exposed",
	} {
		if got := a.Sh(script); got != want {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
	}
	if got, err := run(a.UserCommand("ssh", "b", "id", "-un")); got != User {
		t.Errorf("the user is %q on b: %v", got, err)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	bed := New(t, Options{})
	a, b, c := bed.Hosts[0], bed.Hosts[1], bed.Hosts[2]
	silent := func(h *Host) {
		t.Helper()
		if said := a.Sh(`! ssh -o ConnectTimeout=1 "$1" true 2>&1`, h.Name); !strings.Contains(said, "timed out") {
			t.Errorf("%s is not silent: %s", h.Name, said)
		}
	}
	b.Cut()
	silent(b)
	b.Mend()
	a.Sh("ssh b true")
	b.Drop("tcp dport 22")
	silent(b)
	c.Kill()
	if c.Runs("sshd") || !b.Runs("sshd") {
		t.Errorf("after killing c it runs %v, and b runs %v", c.Processes(), b.Processes())
	}

	sleeper := a.Command("sleep", "600")
	bed.check(sleeper.Start())
	a.Signal(sleeper, syscall.SIGTERM)
	if err := sleeper.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("the signalled command ended with %v", err)
	}
}

func TestKilledTestLeavesNothing(t *testing.T) {
	t.Parallel()
	bed := New(t, Options{Hosts: 1})
	if os.Getenv("TESTBED_VICTIM") != "" {
		for _, process := range bed.Hosts[0].Processes() {
			fmt.Print(process.ID, " ")
		}
		fmt.Println(strings.TrimPrefix(bed.hub.proc, "/proc/"))
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	victim := exec.Command(os.Args[0], "-test.run="+t.Name())
	victim.Env = append(os.Environ(), "TESTBED_VICTIM=1")
	_, err := victim.StdinPipe()
	bed.check(err)
	output, err := victim.StdoutPipe()
	bed.check(err)
	bed.check(victim.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	bed.check(err)
	bed.check(victim.Process.Kill())
	_ = victim.Wait() // it reports the kill
	if len(strings.Fields(line)) < 3 {
		t.Fatalf("the victim's processes are %q", line)
	}
	for _, id := range strings.Fields(line) {
		bed.Await("process "+id+" to end", func() bool {
			_, err := os.Readlink("/proc/" + id + "/ns/net")
			return err != nil
		})
	}
}
