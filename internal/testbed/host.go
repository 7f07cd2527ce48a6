package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// User is the unprivileged account that every host has. It can ssh to the others.
const User = "user"

// Host is one machine of a bed.
type Host struct {
	Name     string
	Address  string // on eth0, in 10.88.0.0/16
	Address6 string // empty without Options.IPv6

	bed  *Bed
	proc string // the /proc folder of a process that holds its namespaces
}

// Command returns a command that runs on the host as root, in [Shared], with a bare environment
// that the caller may add to. Signals for it go through [Host.Signal].
func (h *Host) Command(name string, args ...string) *exec.Cmd {
	return h.enter("root", append([]string{name}, args...))
}

// UserCommand is like [Host.Command], for [User].
func (h *Host) UserCommand(name string, args ...string) *exec.Cmd {
	return h.enter(User, append([]string{"setpriv", "--reuid", User, "--regid", User, "--clear-groups", name}, args...))
}

func (h *Host) enter(user string, argv []string) *exec.Cmd {
	var args []string
	for flag, file := range map[string]string{"pid": "pid", "mount": "mnt", "net": "net", "uts": "uts", "ipc": "ipc"} {
		args = append(args, "--"+flag+"="+h.proc+"/ns/"+file)
	}
	command := exec.CommandContext(h.bed.t.Context(), "nsenter", slices.Concat(args, []string{"env", "-C", Shared}, argv)...)
	command.Env = slices.Concat(h.bed.env, []string{"HOME=/home/" + user, "USER=" + user})
	command.WaitDelay = 30 * time.Second // a leftover that holds the output must fail the test, not hang it
	return command
}

// Sh runs a script as root, with args as $1 and up, and returns its output without the last
// newline. The test fails if any of its commands does.
func (h *Host) Sh(script string, args ...string) string {
	h.bed.t.Helper()
	output, err := run(h.Command("sh", append([]string{"-ec", script, "sh"}, args...)...))
	if err != nil {
		h.bed.t.Fatalf("on %s: %.200s: %v", h.Name, script, err)
	}
	return output
}

// Path returns the name by which the test itself reaches one of the host's files.
func (h *Host) Path(path string) string { return filepath.Join(h.proc, "root", path) }

// Replace gives an existing file, such as /etc/hosts, other contents on this host alone.
func (h *Host) Replace(path, contents string) {
	h.bed.t.Helper()
	stand := h.Sh(`mktemp -p /run`)
	h.bed.check(os.WriteFile(h.Path(stand), []byte(contents), 0))
	h.Sh(`chmod --reference="$2" "$1"; mount --bind "$1" "$2"`, stand, path)
}

// Hide makes a file or folder not exist on this host. From then on, what the host writes under the
// parent folder is its own, so keep such a path out of the top of [Shared].
func (h *Host) Hide(path string) {
	h.bed.t.Helper()
	h.Sh(script("hide"), filepath.Dir(path), filepath.Base(path))
}
