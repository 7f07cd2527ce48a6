package c

import (
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
)

func TestRedirectBehindAShell(t *testing.T) {
	forEach(t, abis, func(t *testing.T, abi abi) {
		gorun(t, "-np", "2", "sh", "-c", `"$0"; true`, abi.compile(t, testdata("hello.c"))).ok().
			prints("gorun, with " + abi.name + ": 2 ranks")
	})
}

func TestCXXClasses(t *testing.T) {
	t.Parallel()
	program := ctest.CompileWith(t, "mpicxx.openmpi", testdata("classes.cc"), "-w")
	gorun(t, "-np", "2", program).ok()
	gorun(t, "-np", "2", program, "operator").ends(1).says("C++ classes")
	gorun(t, "-np", "2", abis["mpich"].compile(t, testdata("classes.cc"), "-Wl,--no-as-needed", "-lmpicxx", "-lstdc++")).ok()
}

func TestFortranIsRefused(t *testing.T) {
	t.Parallel()
	program := ctest.CompileWith(t, "mpif90.openmpi", testdata("hello.f90"))
	gorun(t, "-np", "2", program).ends(1).says("no Fortran bindings")
	gorun(t, "-np", "2", "sh", "-c", program).ends(126).says("no Fortran bindings")
}

func TestUnknownLibraryIsRefused(t *testing.T) {
	t.Parallel()
	run(t, command(t, "sh", "-ec", `echo 'int main(void) {}' >empty.c
		cc -shared -o libmpi.so.20 -Wl,-soname,libmpi.so.20 empty.c
		cc -o old empty.c -Wl,--no-as-needed,-rpath,. libmpi.so.20
		gorun -np 1 ./old`)).ends(126).says("libmpi.so.20", "cannot replace")
}

// TestNeverOnTheOtherLibrary takes away what redirects a program.
func TestNeverOnTheOtherLibrary(t *testing.T) {
	forEach(t, map[string]abi{"openmpi": abis["openmpi4"], "mpich": abis["mpich"]}, func(t *testing.T, abi abi) {
		o := gorun(t, "-np", "2", "env", "-u", "LD_AUDIT", abi.compile(t, testdata("hello.c")))
		if o.status == 0 || o.stdout != "" {
			t.Errorf("each rank ran alone:\n%s", o.stdout)
		}
	})
}

func TestOtherProgramsAreLeftAlone(t *testing.T) {
	t.Parallel()
	gorun(t, "-np", "1", "sh", "-c", `! grep -e libmpi -e libgorun /proc/self/maps && echo ok`).ok()
}
