//go:build linux && !static

package gpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// launch runs a job on a host whose only driver is PoCL, with devices that their names tell apart.
func launch(t *testing.T, arguments []string, patterns ...string) {
	t.Helper()
	const pocl = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(pocl); err != nil {
		testenv.Missing(t, "PoCL is not installed")
	}
	job := exec.Command(ctest.Command(t, "gorun"), append([]string{"--timeout", "5m"}, arguments...)...)
	job.Env = append(os.Environ(), "OCL_ICD_VENDORS="+pocl, "POCL_DEVICES=basic pthread pthread", "PYOPENCL_NO_CACHE=1")
	out, err := job.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("no %q in:\n%s", pattern, out)
		}
	}
}

func TestCProgramsLearnTheirDevices(t *testing.T) {
	program := ctest.Compile(t, "testdata/device.c")
	launch(t, []string{
		"-np", "1", "--gpus-per-rank", "2", program, ":",
		"-np", "1", "--gpus-per-rank", "1", program, ":",
		"-np", "1", "--gpus-per-rank", "0", program,
	},
		"rank 0 device 0 is 0:0, basic", "rank 0 device 1 is 0:1, pthread", "rank 0 has 2",
		"rank 1 device 0 is 0:2, pthread", "rank 1 device 1 is -1:-1, .*this rank has 1", "rank 1 has 1",
		"rank 2 device 0 is -1:-1, .*--gpus-per-rank 0")
}

func TestPyopenclFindsTheRanksDevice(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import pyopencl").Run() != nil {
		testenv.Missing(t, "pyopencl is not installed")
	}
	launch(t, []string{"-np", "2", python, "testdata/device.py", filepath.Join(ctest.Prefix(t), "lib/libmpi_abi.so.1")},
		`rank 0 computes \[0 1 4 9\] on basic`, `rank 1 computes \[0 1 4 9\] on pthread`)
}
