package proof

import (
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

var soakTime = flag.Duration("soak", 5*time.Second, "how long to soak")

func TestRandomProgramsAcrossProcesses(t *testing.T) {
	for _, transport := range []string{"shm", "tcp"} {
		for _, ranks := range []string{"2", "6"} {
			start(t, hang, "-np", ranks, "--transport", transport, subject, "programs", "10").end(0)
		}
	}
}

func TestDataIsRightWhereSeccompRefusesDirectCopies(t *testing.T) {
	start(t, hang, "-np", "2", subject, "confined", "15").end(0)
	start(t, hang, "-np", "4", subject, "confined", "5").end(0)
}

func TestDataIsRightWhereEachRankHasAPIDNamespace(t *testing.T) {
	unshare := []string{testenv.Program(t, "unshare"), "--pid", "--fork"}
	if out, err := exec.Command(unshare[0], "--pid", "--fork", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, fmt.Sprintf("cannot make a PID namespace: %s", out))
	}
	start(t, hang, append(append([]string{"-np", "3"}, unshare...), subject, "programs", "10")...).end(0)
}

func TestMessagesBeyondTwoGiB(t *testing.T) {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil || system.Totalram*uint64(system.Unit) < 12<<30 {
		testenv.Missing(t, "it needs a machine with 12 GiB of memory")
	}
	start(t, 2*hang, "-np", "2", subject, "huge", "0").end(0)
	start(t, 2*hang, "-np", "4", subject, "huge", "0").end(0)
}

func TestSoakHoldsNoMoreAtTheEndThanEarlier(t *testing.T) {
	for _, transport := range []string{"shm", "tcp"} {
		j := start(t, *soakTime+hang, "-np", "3", "--transport", transport, subject, "soak", fmt.Sprint(int(soakTime.Seconds())))
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			j.t = t
			out := j.end(0)
			t.Logf("programs, live heap (KiB), resident memory (KiB), descriptors, goroutines\n%s", out)
			// The engine keeps up to 8 MiB of spare messages, and a short soak may still be gathering those.
			slack := [4]int{10 << 10, 24 << 10, 2, 4}
			var early [4]int
			for i, line := range strings.Split(strings.TrimSpace(out), "\n") {
				var programs int
				var held [4]int
				if _, err := fmt.Sscan(line, &programs, &held[0], &held[1], &held[2], &held[3]); err != nil {
					t.Fatal(err)
				}
				for k := range held {
					if i < 5 {
						early[k] = max(early[k], held[k])
					} else if held[k] > early[k]+slack[k] {
						t.Errorf("column %d grew from %d to %d", k+2, early[k], held[k])
					}
				}
			}
		})
	}
}
