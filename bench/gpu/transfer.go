package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/mpi"
)

// route is a way to move memory to the device and back.
type route struct {
	name        string
	host        []byte
	write, read func(host []byte) error
}

// transfer sets package gpu beside single calls of OpenCL's own.
func transfer(ctx context.Context, c *mpi.Comm, device *gpu.Device) error {
	data := randomBytes(scaled(256 << 20))
	own, err := (*core.Comm)(c).Runtime().Devices(ctx)
	if err != nil {
		return err
	}
	raw, err := devices.Connect(ctx, own[0])
	if err != nil {
		return err
	}
	defer raw.Close()
	memory, err := raw.Context.NewMemory(len(data))
	if err != nil {
		return err
	}
	defer memory.Release()
	pinned, err := raw.Context.NewPinned(raw.Queue, len(data))
	if err != nil {
		return err
	}
	defer pinned.Release()
	buffer, err := gpu.NewBuffer[byte](device, len(data))
	if err != nil {
		return err
	}
	ours, err := gpu.NewPinned[byte](device, len(data))
	if err != nil {
		return err
	}

	rawWrite := func(host []byte) error {
		done, err := raw.Queue.StartWrite(host, memory, 0)
		return errors.Join(err, done.Wait())
	}
	rawRead := func(host []byte) error { return raw.Queue.Read(host, memory, 0) }
	for _, r := range []route{
		{"OpenCL, pinned memory", pinned.Bytes, rawWrite, rawRead},
		{"OpenCL, ordinary slice", make([]byte, len(data)), rawWrite, rawRead},
		{"gorun, pinned memory", ours.Slice, buffer.Write, buffer.Read},
		{"gorun, ordinary slice", make([]byte, len(data)), buffer.Write, buffer.Read},
	} {
		if err := r.measure(ctx, c, data); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

func (r route) measure(ctx context.Context, c *mpi.Comm, data []byte) error {
	const repeats = 15
	data[0]++ // so that what an earlier route left on the device does not pass
	copy(r.host, data)
	to, err := median(ctx, c, repeats, func() error { return r.write(r.host) })
	if err != nil {
		return err
	}
	clear(r.host)
	from, err := median(ctx, c, repeats, func() error { return r.read(r.host) })
	if err != nil {
		return err
	}
	if !bytes.Equal(r.host, data) {
		return errors.New("the data came back changed")
	}
	gigabytes := float64(len(data)) / 1e9
	fmt.Printf("transfer %d bytes  %-24s to %5.1f GB/s  from %5.1f GB/s\n", len(data), r.name, gigabytes/to, gigabytes/from)
	return nil
}
