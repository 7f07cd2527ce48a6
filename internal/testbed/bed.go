// Package testbed builds small clusters on one Linux machine, for tests that run as root.
// It is not part of the public API.
//
// A host has its own name, network, /tmp, /home, /run and /dev/shm. All hosts share /mnt, and see
// the rest of the machine's files as they are. A switch joins their eth0, and leads nowhere else.
//
// A bed has no name outside itself. Its namespaces and files exist only while its first process
// does, which ends when a pipe from the test closes. So beds never collide, and even a test that
// is killed leaves nothing behind.
package testbed

import (
	"bufio"
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// Paths that are the same on every host.
const (
	Shared = "/mnt"          // writable by root and User, and where commands start
	Bin    = "/mnt/bin"      // on the PATH of commands, but not on that of an ssh login
	Rsh    = "/mnt/.bed/rsh" // runs a command on a host as ssh would, for root, with no sshd
)

// Options describe a bed. The zero value gives hosts a, b and c, with sshd.
type Options struct {
	Hosts  int      // named a to z or, if there are more, n1 and up
	NoSSH  bool     // reach the hosts by [Rsh]
	IPv6   bool     // also give each host an address in fd88::/64
	Expose []string // folders under /tmp or /home that the hosts should see all the same
}

// Bed is a running cluster.
type Bed struct {
	Hosts []*Host

	t   testing.TB
	hub *Host    // the switch, which is the first process
	env []string // of commands
}

//go:embed scripts
var scripts embed.FS

func script(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// New starts a bed, which lasts until the test ends. Without root or a tool it skips the test.
func New(t testing.TB, options Options) *Bed {
	t.Helper()
	for _, tool := range []string{"unshare", "nsenter", "setpriv", "ip"} {
		testenv.Program(t, tool)
	}
	if out, err := exec.Command("unshare", "--net", "--mount", "--pid", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, "test hosts need root's right to make namespaces: "+string(out))
	}
	b := &Bed{t: t, env: []string{"PATH=" + Bin + ":/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}}
	count := cmp.Or(options.Hosts, 3)
	for number := 1; number <= count; number++ {
		name := fmt.Sprint("n", number)
		if count <= 26 {
			name = string(rune('a' + number - 1))
		}
		host := &Host{Name: name, Address: fmt.Sprintf("10.88.%d.%d", number/256, number%256), bed: b}
		if options.IPv6 {
			host.Address6 = fmt.Sprintf("fd88::%x", number)
		}
		b.Hosts = append(b.Hosts, host)
	}
	b.startHub()
	b.startHosts(options.Expose)
	if !options.NoSSH {
		b.startSSH()
	}
	return b
}

func (b *Bed) startHub() {
	b.t.Helper()
	var table, complaints strings.Builder
	for i, host := range b.Hosts {
		fmt.Fprintf(&table, "%s %s 02:88:00:00:%02x:%02x %s\n", host.Name, host.Address, i/256, i%256, host.Address6)
	}
	hub := exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "sh", "-ec", script("hub"), "hub", table.String())
	hub.Env, hub.Stderr = b.env, &complaints
	lifeline, err := hub.StdinPipe()
	b.check(err)
	output, err := hub.StdoutPipe()
	b.check(err)
	b.check(hub.Start())
	b.t.Cleanup(func() {
		lifeline.Close()
		if err := hub.Wait(); err != nil {
			b.t.Errorf("the test bed failed: %v\n%s", err, complaints.String())
		}
	})
	pid, err := bufio.NewReader(output).ReadString('\n')
	b.check(err)
	b.hub = &Host{Name: "the switch", bed: b, proc: "/proc/" + strings.TrimSpace(pid)}
	b.check(os.WriteFile(b.Path(Rsh), []byte(script("rsh")), 0o755))
}

func (b *Bed) startHosts(exposed []string) {
	b.t.Helper()
	var ports strings.Builder
	b.each(func(host *Host) error {
		args := []string{"--net", "--mount", "--uts", "--ipc", "sh", "-ec", script("host"), "host", host.Name}
		pid, err := run(b.hub.Command("unshare", append(args, exposed...)...))
		host.proc = b.Path("/proc/" + pid)
		return err
	})
	for _, host := range b.Hosts {
		fmt.Fprintf(&ports, "link set %s master switch up\n", host.port())
	}
	b.hub.Sh(`printf %s "$1" | ip -batch -`, ports.String())
}

func (b *Bed) startSSH() {
	b.t.Helper()
	testenv.Program(b.t, "ssh")
	testenv.Program(b.t, "/usr/sbin/sshd")
	b.hub.Sh(script("ssh-keys"))
	b.everywhere(script("sshd"))
}

// everywhere runs a script on all hosts at once.
func (b *Bed) everywhere(script string) {
	b.t.Helper()
	b.each(func(host *Host) error {
		_, err := run(host.Command("sh", "-ec", script))
		return err
	})
}

func (b *Bed) each(f func(*Host) error) {
	b.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for _, host := range b.Hosts {
		group.Go(func() error { return f(host) })
	}
	b.check(group.Wait())
}

// Names returns the hosts as -H takes them, each followed by suffix, such as ":2".
func (b *Bed) Names(suffix string) string {
	var names []string
	for _, host := range b.Hosts {
		names = append(names, host.Name+suffix)
	}
	return strings.Join(names, ",")
}

// Path returns the name by which the test itself reaches a file under [Shared].
func (b *Bed) Path(path string) string { return b.hub.Path(path) }

// Build puts commands of this module, such as "launcher/gorun", in [Bin].
func (b *Bed) Build(packages ...string) {
	b.t.Helper()
	for _, name := range packages {
		_, err := run(BuildCommand(name, b.Path(Bin)))
		b.check(err)
	}
}

// BuildCommand returns what puts one command of this module in a folder.
func BuildCommand(name, folder string) *exec.Cmd {
	// Unlike `go build`, `go run` caches what it has linked, so later beds only copy it.
	build := exec.Command("go", "run", "-exec", "cp -t "+folder, "github.com/gorun-mpi/gorun/"+name)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build
}

// Install copies a program, such as the test's own binary, to [Bin], and returns its path there.
func (b *Bed) Install(program string) string {
	b.t.Helper()
	_, err := run(exec.Command("install", program, b.Path(Bin)))
	b.check(err)
	return filepath.Join(Bin, filepath.Base(program))
}

func (b *Bed) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("test bed: %v", err)
	}
}

// run returns a command's output without the last newline, or an error with all that it said.
func run(command *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s%s", err, output, complaints.Bytes())
	}
	return strings.TrimSuffix(string(output), "\n"), err
}
