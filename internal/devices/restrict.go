package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gorun-mpi/gorun/internal/environ"
)

// allowVariable is the allow-list. Its entries, between commas, are a kind ("gpu"), a part of a
// device's or platform's name ("H100"), or a platform's number or name and a device's number ("1:0").
const allowVariable = "GORUN_DEVICES"

// The vendors' masks. NVIDIA's OpenCL obeys the first. AMD's obeys rocrMask and then, among what
// that leaves, ordinalMask; hipMask, or else cudaMask, does the latter's job for HIP alone.
const (
	cudaMask    = "CUDA_VISIBLE_DEVICES"
	rocrMask    = "ROCR_VISIBLE_DEVICES"
	ordinalMask = "GPU_DEVICE_ORDINAL"
	hipMask     = "HIP_VISIBLE_DEVICES"
	intelMask   = "ZE_AFFINITY_MASK"
)

func (d Device) isNVIDIA() bool { return d.Kind == GPU && strings.HasPrefix(d.Platform, "NVIDIA") }
func (d Device) isAMD() bool    { return d.Kind == GPU && strings.HasPrefix(d.Platform, "AMD") }

// restrict drops the devices that env forbids but that their driver still shows.
func (inv *Inventory) restrict(env []string) {
	inv.Masks = map[string]string{}
	for _, name := range []string{cudaMask, rocrMask, ordinalMask, hipMask, intelMask} {
		if value, set := environ.Lookup(env, name); set {
			inv.Masks[name] = value
		}
	}
	forHIP := inv.Masks[hipMask]
	if !slices.ContainsFunc(inv.Devices, Device.isNVIDIA) {
		forHIP = cmp.Or(forHIP, inv.Masks[cudaMask])
	}
	allowed, shown := entries(environ.Get(env, allowVariable)), len(inv.Devices)
	inv.Devices = slices.DeleteFunc(inv.Devices, func(d Device) bool {
		if d.isAMD() && forHIP != "" && !slices.Contains(entries(forHIP), inv.unmask(ordinalMask, d.Index)) {
			return true
		}
		return len(allowed) > 0 && !slices.ContainsFunc(allowed, d.matches)
	})
	if len(inv.Devices) > 0 || shown == 0 && len(inv.Problems) > 0 {
		return
	}

	var settings []string
	for _, name := range slices.Sorted(maps.Keys(inv.Masks)) {
		settings = append(settings, fmt.Sprintf("%s=%q", name, inv.Masks[name]))
	}
	if shown > 0 && len(allowed) > 0 {
		settings = append(settings, fmt.Sprintf("%s=%q", allowVariable, environ.Get(env, allowVariable)))
	}
	problem := Problem{NoDevice, "the drivers load but find none", "check that the host has a GPU and that its kernel module is loaded"}
	if len(settings) > 0 {
		problem = Problem{NoDevice, "none is left under " + strings.Join(settings, " "), "widen that, or ask the scheduler for a GPU"}
	}
	inv.Problems = append(inv.Problems, problem)
}

// matches says whether an entry of the allow-list means d.
func (d Device) matches(entry string) bool {
	entry = strings.ToLower(entry)
	for _, kind := range []Kind{GPU, Accelerator, CPU} {
		if strings.EqualFold(entry, string(kind)) {
			return d.Kind == kind
		}
	}
	if entry == fmt.Sprintf("%d:%d", d.PlatformIndex, d.Index) || strings.EqualFold(entry, d.entry(d.Index)) {
		return true
	}
	// A lone digit is meant as a place, and would match the wrong names.
	return len(entry) > 1 && strings.Contains(strings.ToLower(d.Name+"\n"+d.Platform), entry)
}

// entry is the allow-list's entry for a device of d's platform. It has the platform's name,
// because ocl-icd sorts platforms by how many GPUs they show, which a mask changes.
func (d Device) entry(index int) string {
	return fmt.Sprintf("%s:%d", strings.ReplaceAll(d.Platform, ",", ""), index)
}

// unmask returns what a mask calls the device that it shows at index.
func (inv Inventory) unmask(mask string, index int) string {
	if names := entries(inv.Masks[mask]); index < len(names) {
		return names[index]
	}
	return strconv.Itoa(index)
}

func entries(list string) []string {
	var found []string
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			found = append(found, entry)
		}
	}
	return found
}
