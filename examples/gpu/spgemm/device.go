package main

import (
	_ "embed"
	"errors"
	"slices"

	"github.com/gorun-mpi/gorun/gpu"
)

//go:embed multiply.cl
var source string

func buildKernel(device *gpu.Device) (*gpu.Kernel, error) {
	if !device.Info().Float64 {
		return nil, errors.New(device.Info().Name + " has no double precision")
	}
	program, err := device.Build(source)
	if err != nil {
		return nil, err
	}
	return program.Kernel("multiply")
}

// workspace makes buffers, and remembers whether any failed. They last as long as the device.
type workspace struct {
	device *gpu.Device
	err    error
}

func allocate[T any](w *workspace, length int) (b *gpu.Buffer[T]) {
	if w.err == nil {
		b, w.err = gpu.NewBuffer[T](w.device, length)
	}
	return b
}

func upload[T any](w *workspace, src []T) (b *gpu.Buffer[T]) {
	if w.err == nil {
		b, w.err = gpu.Upload(w.device, src)
	}
	return b
}

// multiplyOnDevice runs the kernel twice: for the lengths of the product's rows, and for the rows.
func multiplyOnDevice(device *gpu.Device, kernel *gpu.Kernel, a, b matrix) (matrix, error) {
	w := &workspace{device: device}
	starts := allocate[int64](w, len(a.starts))
	inputs := []any{
		allocate[uint64](w, len(a.values)), allocate[int64](w, len(a.values)),
		upload(w, a.starts), upload(w, a.columns), upload(w, a.values),
		upload(w, b.starts), upload(w, b.columns), upload(w, b.values),
	}
	pass := func(fill, entries int) (*gpu.Buffer[int32], *gpu.Buffer[float64]) {
		columns, values := allocate[int32](w, entries), allocate[float64](w, entries)
		if w.err == nil {
			const group = 64
			grid := gpu.Grid{Items: []int{(a.height() + group - 1) / group * group}, Group: []int{group}}
			w.err = kernel.RunGrid(grid, slices.Concat([]any{a.height(), fill}, inputs, []any{starts, columns, values})...)
		}
		return columns, values
	}

	c := matrix{width: b.width, starts: make([]int64, len(a.starts))}
	if pass(0, 0); w.err != nil {
		return matrix{}, w.err
	}
	if err := starts.Read(c.starts); err != nil {
		return matrix{}, err
	}
	accumulate(c.starts)
	w.err = starts.Write(c.starts)
	columns, values := pass(1, int(c.starts[a.height()]))
	if w.err != nil {
		return matrix{}, w.err
	}
	c.columns, c.values = make([]int32, columns.Len()), make([]float64, values.Len())
	return c, errors.Join(columns.Read(c.columns), values.Read(c.values))
}
