package calls

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"

	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
)

func init() {
	// The running program is not ours to start again.
	devices.Helper = func() (string, error) { return exec.LookPath(cmp.Or(os.Getenv("GORUN_COMMAND"), bootstrap.Command)) }
}

// GetDevice gives the name of the rank's n-th OpenCL device, and its indexes in the lists from
// clGetPlatformIDs and clGetDeviceIDs. A host without one is no reason to end a job, so it then
// succeeds with indexes of -1 and the reason in place of the name.
func GetDevice(n int, name Text) (platform, device int, err error) {
	library.RefreshEnvironment()
	own, reason := rt.Devices(host)
	if reason == nil && (n < 0 || n >= len(own)) {
		reason = fmt.Errorf("there is no device %d: this rank has %d", n, len(own))
	}
	if reason != nil {
		name.put(reason.Error(), native("MPI_MAX_ERROR_STRING"))
		return -1, -1, nil
	}
	name.put(own[n].Name, native("MPI_MAX_ERROR_STRING"))
	return own[n].PlatformIndex, own[n].Index, nil
}
