package main

import (
	_ "embed"
	"errors"

	"github.com/gorun-mpi/gorun/gpu"
)

// countOnCPU tells emit how often each token of text occurs.
func countOnCPU(text []byte, emit func(token string, n int)) error {
	seen := map[string]*int{}
	for i := 0; i < len(text); i++ {
		if token := tokenAt(text, i); len(token) > 0 {
			n := seen[string(token)]
			if n == nil {
				n = new(int)
				seen[string(token)] = n
			}
			*n++
			i += len(token)
		}
	}
	for token, n := range seen {
		emit(token, *n)
	}
	return nil
}

func tokenAt(text []byte, start int) []byte {
	end := start
	for end < len(text) && inToken(text[end]) {
		end++
	}
	return text[start:end]
}

//go:embed count.cl
var source string

// slot is an entry of the kernel's hash table.
type slot struct {
	Start uint32 // one more than the offset of one of the token's occurrences; 0 if the slot is free
	Count uint32
}

type deviceCounter struct {
	device *gpu.Device
	kernel *gpu.Kernel
	slots  int // a power of two, which grows with the vocabulary
}

func newDeviceCounter(device *gpu.Device) (*deviceCounter, error) {
	program, err := device.Build(source)
	if err != nil {
		return nil, err
	}
	kernel, err := program.Kernel("count")
	return &deviceCounter{device: device, kernel: kernel, slots: 1 << 16}, err
}

// count is countOnCPU on the device.
func (d *deviceCounter) count(text []byte, emit func(token string, n int)) error {
	onDevice, err := gpu.Upload(d.device, text)
	if err != nil {
		return err
	}
	defer onDevice.Close()
	table, err := d.fillTable(onDevice)
	for ; err == nil && table[d.slots].Count > 0; table, err = d.fillTable(onDevice) {
		d.slots *= 4
	}
	if err != nil {
		return err
	}
	for _, s := range table {
		if s.Start > 0 {
			emit(string(tokenAt(text, int(s.Start-1))), int(s.Count))
		}
	}
	return nil
}

// fillTable returns the hash table, and after it a slot whose Count says that it was too small.
func (d *deviceCounter) fillTable(text *gpu.Buffer[byte]) ([]slot, error) {
	onDevice, err := gpu.NewBuffer[slot](d.device, d.slots+1)
	if err != nil {
		return nil, err
	}
	defer onDevice.Close()
	table := make([]slot, onDevice.Len())
	const group = 64
	grid := gpu.Grid{Items: []int{(text.Len() + group - 1) / group * group}, Group: []int{group}}
	return table, errors.Join(d.kernel.RunGrid(grid, text, text.Len(), onDevice, d.slots), onDevice.Read(table))
}
