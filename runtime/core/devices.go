package core

import (
	"context"

	"github.com/gorun-mpi/gorun/internal/devices"
)

// Devices returns this rank's OpenCL devices: at least one, or else the reasons why it has none.
func (rt *Runtime) Devices(ctx context.Context) ([]devices.Device, error) {
	own, problems, err := devices.Own(ctx, rt.Info().LocalRank)
	if err == nil && own[0].Kind == devices.CPU {
		for _, problem := range problems {
			rt.job.Notice("warning: some ranks have only OpenCL's CPU device, perhaps because of this: " + problem.Error() +
				".\n       `gorun doctor` shows on which hosts. GORUN_DEVICES=gpu refuses CPU devices.")
		}
	}
	return own, err
}
