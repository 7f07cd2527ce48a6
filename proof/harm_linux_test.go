package proof

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/testbed"
)

var moments = flag.Int("moments", 24, "how many times to kill or stop a rank")

func TestHarmAtRandomMoments(t *testing.T) {
	harms := []func(*testing.T, *rand.Rand, []string){killEndsTheJob, killIsSurvived, stopOnlyDelays}
	for moment := range *moments {
		random := rand.New(rand.NewPCG(uint64(moment), 0))
		transport, ranks := []string{"shm", "tcp"}[moment/3%2], []string{"4", "2"}[moment/6%2]
		harms[moment%3](t, random, []string{"-np", ranks, "--transport", transport})
	}
}

// harm signals a random rank at a random moment, and returns the rank.
func harm(t *testing.T, random *rand.Rand, pids []int, signal syscall.Signal) int {
	time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
	rank := random.IntN(len(pids))
	if err := syscall.Kill(pids[rank], signal); err != nil {
		t.Fatal(err)
	}
	return rank
}

func checkGone(t *testing.T, pids []int) {
	for rank, pid := range pids {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Fatalf("rank %d is left over", rank)
		}
	}
}

func killEndsTheJob(t *testing.T, random *rand.Rand, flags []string) {
	j := start(t, hang, append(flags, subject, "churn", fmt.Sprint(random.Int()))...)
	pids := j.pids()
	rank := harm(t, random, pids, syscall.SIGKILL)
	if j.end(137); !strings.HasPrefix(j.stderr.String(), fmt.Sprintf("gorun: rank %d ", rank)) {
		t.Fatalf("%v: rank %d was killed, and gorun said: %s", flags, rank, &j.stderr)
	}
	checkGone(t, pids)
}

func killIsSurvived(t *testing.T, random *rand.Rand, flags []string) {
	j := start(t, hang, append(flags, "--on-failure", "continue", subject, "survive", fmt.Sprint(random.Int()))...)
	pids := j.pids()
	rank := harm(t, random, pids, syscall.SIGKILL)
	out := j.end(0)
	if survivors := len(pids) - 1; strings.Count(out, "\n") != survivors || strings.Count(out, fmt.Sprintf("lost rank %d\n", rank)) != survivors {
		t.Fatalf("%v: rank %d was killed, and the others said:\n%s", flags, rank, out)
	}
	checkGone(t, pids)
}

func stopOnlyDelays(t *testing.T, random *rand.Rand, flags []string) {
	j := start(t, hang, append(flags, subject, "churn", fmt.Sprint(random.Int()))...)
	pids := j.pids()
	rank := harm(t, random, pids, syscall.SIGSTOP)
	harm(t, random, pids[rank:rank+1], syscall.SIGCONT)
	j.stdin.Close()
	j.end(0)
	checkGone(t, pids)
}

func TestHarmToALinkInMidMessageEndsTheJob(t *testing.T) {
	bed := testbed.New(t, testbed.Options{Hosts: 2})
	a, b := bed.Hosts[0], bed.Hosts[1]
	b.Limit(20e6) // so that a message is nearly always on the wire
	j := startCommand(t, a.Command(bed.Install(gorun), "-H", bed.Names(""), "-np", "2", "--transport", "tcp",
		"--ports", "5000-5099", "--timeout", hang.String(), bed.Install(subject), "churn", "1"))
	j.pids()
	b.Drop("tcp dport 5000-5099") // the ranks' link, and not gorun's
	b.Drop("tcp sport 5000-5099")
	if j.end(1); !strings.Contains(j.stderr.String(), "rank 0") || !strings.Contains(j.stderr.String(), "rank 1") {
		t.Fatalf("gorun did not name both ranks: %s", &j.stderr)
	}
	bed.AwaitGone("churn")
}
