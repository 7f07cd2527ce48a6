package cpu

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAVisitLeavesTheThreadAsFreeAsItWas(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Fatal(err)
	}
	for number := range 2*before.Count() + 1 {
		visit(number)
		if err := unix.SchedGetaffinity(0, &after); err != nil || after != before || !before.IsSet(Current()) {
			t.Fatalf("after visit %d it is on CPU %d, and may use %d of %d: %v", number, Current(), after.Count(), before.Count(), err)
		}
	}
}
