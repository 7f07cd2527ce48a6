package devices

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// countVariable tells a rank how many of the allowed devices are its own. Unset means one.
const countVariable = "GORUN_GPUS_PER_RANK"

// Offer is what one host gives to --gpus-per-rank.
type Offer struct {
	Devices   []Device
	Inventory Inventory
}

// Offers returns each host's GPUs and accelerators. Only if no host has any does it return their
// CPU devices, with a warning for the user.
func Offers(hosts []Inventory) (offers []Offer, warning string) {
	kinds := []Kind{GPU, Accelerator}
	hasFast := func(inv Inventory) bool { return len(inv.fast()) > 0 }
	if !slices.ContainsFunc(hosts, hasFast) {
		kinds = []Kind{CPU}
		warning = "no host has a GPU, so --gpus-per-rank gives out OpenCL's CPU devices; `gorun doctor` shows what each host has"
	}
	for _, inv := range hosts {
		offers = append(offers, Offer{inv.ofKind(kinds...), inv})
	}
	return offers, warning
}

// String says what the host has, for the error about too few devices.
func (o Offer) String() string {
	if len(o.Devices) < len(o.Inventory.Devices) {
		return o.Inventory.String() + "; CPU devices count only if no host has a GPU"
	}
	return o.Inventory.String()
}

// Environment returns the NAME=VALUE settings that show a rank these of the offer's devices, and
// no others.
func (o Offer) Environment(indexes []int) []string {
	own := make([]Device, len(indexes))
	for i, index := range indexes {
		own[i] = o.Devices[index]
	}
	return o.Inventory.confine(own)
}

// confine returns the settings under which OpenCL, CUDA and ROCm all see the same devices.
// A mask renumbers the devices that it leaves, from 0.
func (inv Inventory) confine(own []Device) []string {
	var allowed, nvidia, amd, amdPlaces []string
	for _, d := range own {
		index := d.Index
		switch {
		case d.isNVIDIA():
			index = len(nvidia)
			nvidia = append(nvidia, inv.unmask(cudaMask, d.Index))
		case d.isAMD():
			index = len(amd)
			ordinal, _ := strconv.Atoi(inv.unmask(ordinalMask, d.Index))
			amd = append(amd, inv.unmask(rocrMask, ordinal))
			amdPlaces = append(amdPlaces, strconv.Itoa(index))
		}
		allowed = append(allowed, d.entry(index))
	}
	if len(own) == 0 {
		allowed = []string{"none"}
	}
	if len(nvidia) == 0 && !slices.ContainsFunc(inv.Devices, Device.isNVIDIA) {
		nvidia = amdPlaces // HIP reads CUDA's mask too
	}
	set := func(name string, values []string) string { return name + "=" + strings.Join(values, ",") }
	env := append(slices.Clone(inv.Isolation),
		set(allowVariable, allowed), fmt.Sprintf("%s=%d", countVariable, len(own)), set(cudaMask, nvidia), set(rocrMask, amd))
	if len(amd) > 0 {
		env = append(env, set(ordinalMask, amdPlaces), set(hipMask, amdPlaces))
	}
	return env
}
