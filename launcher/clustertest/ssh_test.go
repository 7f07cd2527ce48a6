package clustertest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

func TestHostsNeedOnlySSH(t *testing.T) {
	t.Parallel()
	_, a, b, c := newBed(t, testbed.Options{})
	a.Sh(`cp bin/probe /tmp/probe; printf 'a slots=2\r\nb:2\r\nc\r\nc' >hosts`)
	b.Hide(testbed.Bin + "/gorun")
	b.Sh(`echo 'printf "Welcome\nto b"; echo "quota: 99%" >&2' >/home/user/.bashrc`)
	c.Sh(`chown root /home/user`) // as on compute nodes, where home is read-only
	for range 2 {
		job := start(t, a.UserCommand("gorun", "--hostfile", "hosts", "/tmp/probe")).ends(0).prints(sixRanks)
		if said := job.stderr.String(); strings.Count(said, "warning") != 1 || !strings.Contains(said, "TCP") {
			t.Errorf("want one warning about TCP, got\n%s", said)
		}
	}
	const list = `cd "$1"; stat -c '%U %a' .; find . -type f -printf '%f\n' | sort`
	if got := b.Sh(list, "/home/user/.cache/gorun-builds"); got != "user 700\ngorun\nprobe" {
		t.Errorf("b, which lacked both programs, keeps\n%s", got)
	}
	if got := c.Sh(list, "/tmp/gorun-builds-4242"); got != "user 700\nprobe" {
		t.Errorf("c, which had gorun, keeps\n%s", got)
	}
}

func TestAnotherBuildOnTheHostIsNotUsed(t *testing.T) {
	t.Parallel()
	_, a, b, _ := newBed(t, testbed.Options{})
	b.Sh(`cp bin/gorun /run/other; echo >>/run/other; mount --bind /run/other bin/gorun`)
	start(t, a.Command("gorun", "-H", "b", "sh", "-c", `cmp "$GORUN_COMMAND" /run/other >/dev/null; echo $?`)).ends(0).prints("1\n")
}

func TestTextAndStreamsArriveByteForByte(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{})
	const awkward = "a b\t'c' \"d\" $HOME `e` \\ ! * ;\n\xff é"
	if err := os.Mkdir(bed.Path("/mnt/"+awkward), 0o755); err != nil {
		t.Fatal(err)
	}
	job := start(t, a.Command("gorun", "-H", "b", "-x", "SET="+awkward, "-x", "PASSED", "--wdir", awkward,
		"sh", "-c", `printf '[%s]' "$@" "$SET" "$PASSED" "$(pwd -P)"; printf oops >&2; exit 3`, "sh", awkward, ""),
		"PASSED="+awkward).ends(3).says("oops")
	if got, want := job.stdout.String(), fmt.Sprintf("[%[1]s][][%[1]s][%[1]s][/mnt/%[1]s]", awkward); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	echo := a.Command("gorun", "-H", "a,c", "--stdin", "1", "cat")
	echo.Stdin = bytes.NewReader(noise)
	if got := start(t, echo).ends(0).stdout.String(); got != string(noise) {
		t.Errorf("%d bytes came back as %d others", len(noise), len(got))
	}
}

func TestRemoteRanksEndLikeLocalOnes(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{})
	start(t, a.Command("gorun", "-H", "a,b,c", "probe", "fail")).ends(1).says("rank 2", "failing on purpose")
	start(t, a.Command("gorun", "-H", "b", "sh", "-c", "kill -KILL $$")).ends(137).says("on b")

	job := start(t, a.Command("gorun", "-H", "b,c", "--grace", "1m", "sh", "-c",
		`trap 'echo interrupted; exit' INT; echo ready; while :; do sleep 0.1; done`)).ready(bed, 2)
	a.Signal(job.command, syscall.SIGINT)
	job.ends(130).prints("ready\nready\ninterrupted\ninterrupted\n")

	job = start(t, a.Command("gorun", "-H", "a,b,c", "sh", "-c", `trap '' TERM HUP; setsid sleep 987 & echo ready; wait`)).ready(bed, 3)
	a.Signal(job.command, syscall.SIGKILL)
	job.ends(anyFailure)
	bed.AwaitGone("sleep 987")
	bed.AwaitGone("gorun")
}

func TestFailedStartsTakeOneLine(t *testing.T) {
	t.Parallel()
	bed, a, b, c := newBed(t, testbed.Options{})
	a.Sh("mkdir /tmp/work")
	start(t, a.Command("gorun", "-H", "a,b", "--wdir", "/tmp/work", "probe")).ends(anyFailure).
		says("on b", "/tmp/work", "no such file").inOneLine()
	b.Hide(testbed.Bin + "/probe")
	start(t, a.Command("gorun", "-H", "a,b", "probe")).ends(127).says("on b", "probe", "not found").inOneLine()
	c.Sh("rm /home/root/.ssh/authorized_keys")
	start(t, a.Command("gorun", "-H", "a,b,c", "true")).ends(anyFailure).says("on c", "Permission denied").inOneLine()
	start(t, a.Command("gorun", "-H", "b", "--ssh", "ssh -p 23", "true")).ends(anyFailure).says("on b", "Connection refused").inOneLine()
	start(t, a.Command("gorun", "-H", "nowhere", "true")).ends(anyFailure).says("on nowhere", "resolve").inOneLine()
	bed.AwaitGone("gorun")
}

func TestLostHostsEndTheJob(t *testing.T) {
	t.Parallel()
	bed, a, b, c := newBed(t, testbed.Options{})
	silenced := start(t, a.Command("gorun", "-H", "a,b", "probe", "forever")).ready(bed, 2)
	killed := start(t, a.Command("gorun", "-H", "a,c", "probe", "forever")).ready(bed, 2)
	b.Cut()
	c.Kill()
	silenced.ends(anyFailure).says("lost b")
	killed.ends(anyFailure).says("lost c")
	bed.AwaitGone("probe") // on b too, which must notice by itself
}

func TestSurvivorsOutliveAHost(t *testing.T) {
	t.Parallel()
	bed, a, _, c := newBed(t, testbed.Options{})
	job := start(t, a.Command("gorun", "-H", bed.Names(":2"), "--on-failure", "continue", "probe", "survive")).ready(bed, 6)
	c.Kill()
	job.ends(0).says("lost c, with ranks 4-5", "the job goes on").prints(strings.Repeat("ready\n", 6) + strings.Repeat("4 left\n", 4))
}

func TestDeadlocksAndTracesSpanHosts(t *testing.T) {
	t.Parallel()
	bed, a, _, _ := newBed(t, testbed.Options{})
	start(t, a.Command("gorun", "-H", bed.Names(":2"), "--on-deadlock", "abort", "--trace", "t.json", "probe", "stuck")).ends(1).
		says("deadlock", "ranks 0-4: waiting in Recv(from rank+1, tag 0) at main.go:", "in 6 calls", "over tcp links")
	mentions(t, a.Sh("cat t.json"), `"rank 0 on a"`, `"rank 5 on c"`)
}
