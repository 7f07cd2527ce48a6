package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

const source = `
kernel void predict(global float *miss, global const float *x, global const float *y, global const float *weights) {
	size_t i = get_global_id(0);
	float sum = -y[i];
	for (int j = 0; j < FEATURES; j++) sum += x[i * FEATURES + j] * weights[j];
	miss[i] = sum;
}

kernel void differentiate(global float *gradient, global const float *x, global const float *miss, int samples) {
	size_t j = get_global_id(0);
	float sum = 0;
	for (int i = 0; i < samples; i++) sum += x[i * FEATURES + j] * miss[i];
	gradient[j] = sum;
}

kernel void descend(global float *weights, global const float *gradient, float rate) {
	weights[get_global_id(0)] -= rate * gradient[get_global_id(0)];
}`

// deviceModel keeps a share of the samples, and all that is computed from it, on a device.
type deviceModel struct {
	predict, differentiate, descend *gpu.Kernel
	x, y, miss, weights, gradient   *gpu.Buffer[float32]
}

func newDeviceModel(d *gpu.Device, own share) (*deviceModel, error) {
	program, err := d.Build(source, fmt.Sprint("-DFEATURES=", features))
	if err != nil {
		return nil, err
	}
	var m deviceModel
	var errs [8]error
	m.predict, errs[0] = program.Kernel("predict")
	m.differentiate, errs[1] = program.Kernel("differentiate")
	m.descend, errs[2] = program.Kernel("descend")
	m.x, errs[3] = gpu.Upload(d, own.x)
	m.y, errs[4] = gpu.Upload(d, own.y)
	m.miss, errs[5] = gpu.NewBuffer[float32](d, len(own.y))
	m.weights, errs[6] = gpu.NewBuffer[float32](d, features)
	m.gradient, errs[7] = gpu.NewBuffer[float32](d, features)
	return &m, errors.Join(errs[:]...)
}

func (m *deviceModel) train(ctx context.Context, c *mpi.Comm) ([]float32, error) {
	for range steps {
		// Each of these sees the results of those before it, with no wait in between.
		if err := errors.Join(
			m.predict.Run(m.y.Len(), m.miss, m.x, m.y, m.weights),
			m.differentiate.Run(features, m.gradient, m.x, m.miss, m.y.Len()),
			gpu.Allreduce(ctx, c, m.gradient, m.gradient, mpi.Sum),
			m.descend.Run(features, m.weights, m.gradient, rate),
		); err != nil {
			return nil, err
		}
	}
	weights := make([]float32, features)
	return weights, m.weights.Read(weights)
}
