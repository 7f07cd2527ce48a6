package devices

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gorun-mpi/gorun/internal/opencl"
)

// survey loads the drivers into this process, lists their devices and diagnoses them.
func survey() Inventory {
	if err := opencl.Load(); err != nil {
		remedy := "install it (ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd elsewhere), or name it in " + opencl.LoaderVariable
		if opencl.Static {
			remedy = "build it without that tag"
		}
		return Inventory{Problems: []Problem{{NoLoader, err.Error(), remedy}}}
	}
	var inv Inventory
	for platformIndex, platform := range opencl.Platforms() {
		for index, device := range platform.Devices() {
			p := device.Properties()
			if kind := kindOf(p.Type); kind != "" {
				inv.Devices = append(inv.Devices, Device{
					Name: p.Name, Kind: kind, Platform: platform.Name(), PlatformIndex: platformIndex, Index: index,
					ComputeUnits: p.ComputeUnits, Memory: p.Memory, MaxAllocation: p.MaxAllocation, Float64: p.Float64,
				})
			}
		}
	}
	drivers, where := vendors(os.Environ())
	if len(drivers) == 0 && len(inv.Devices) == 0 && runtime.GOOS == "linux" {
		inv.Problems = append(inv.Problems, Problem{NoVendor, "nothing in " + where + " names a driver",
			"install the GPU vendor's OpenCL package (pocl-opencl-icd for the CPU), or set OCL_ICD_VENDORS to the folder of its .icd file"})
	}
	for _, driver := range drivers {
		inv.Problems = append(inv.Problems, driver.diagnose()...)
	}
	if len(inv.fast()) == 0 {
		inv.Problems = append(inv.Problems, closedNodes("/dev")...)
	}
	return inv
}

// kindOf returns "" for a custom device, which cannot run OpenCL C.
func kindOf(bits uint64) Kind {
	switch {
	case bits&opencl.TypeGPU != 0:
		return GPU
	case bits&opencl.TypeAccelerator != 0:
		return Accelerator
	case bits&opencl.TypeCPU != 0:
		return CPU
	}
	return ""
}

// diagnose repeats what the loader did with a driver, since the loader skips failures in silence.
func (v vendor) diagnose() []Problem {
	if v.err != nil {
		return []Problem{{BadLibrary, v.err.Error(), "make that vendor file readable, or remove it"}}
	}
	driver, err := opencl.InspectDriver(v.library)
	if err != nil {
		return []Problem{{BadLibrary, fmt.Sprintf("%s names %q: %v", v.source, v.library, err),
			"reinstall the driver, add its folder to LD_LIBRARY_PATH, or correct " + v.source}}
	}
	// The drivers that need X open it themselves, and without it offer their CPU device or nothing.
	if driver.UsesX11 && os.Getenv("DISPLAY") == "" && !slices.ContainsFunc(driver.Platforms, hasGPU) {
		return []Problem{{NeedsDisplay, v.library + " uses X11 and offers no GPU while DISPLAY is unset",
			"update to a driver that runs headless, or let this user into the host's X server and pass -x DISPLAY=:0"}}
	}
	return nil
}

func hasGPU(p opencl.Platform) bool {
	return slices.ContainsFunc(p.Devices(), func(d opencl.Device) bool { return kindOf(d.Properties().Type) == GPU })
}

// closedNodes reports each family of device nodes of which this user can open none. A scheduler
// closes some of a family on purpose.
func closedNodes(folder string) []Problem {
	var problems []Problem
	for _, family := range []string{"nvidiactl", "nvidia[0-9]*", "nvidia-uvm", "kfd", "dri/renderD*"} {
		nodes, _ := filepath.Glob(filepath.Join(folder, family))
		open := func(node string) bool { return unix.Access(node, unix.R_OK|unix.W_OK) == nil }
		if len(nodes) > 0 && !slices.ContainsFunc(nodes, open) {
			problems = append(problems, closedNode(nodes[0]))
		}
	}
	return problems
}

func closedNode(node string) Problem {
	name := strconv.Itoa(os.Getuid())
	if account, err := user.LookupId(name); err == nil {
		name = account.Username
	}
	problem := Problem{NoAccess, fmt.Sprintf("user %s may not open %s", name, node),
		"ask the scheduler for a GPU, or start the container with this device"}
	info, err := os.Stat(node)
	if err != nil || unix.Access(node, unix.R_OK|unix.W_OK) != unix.EACCES {
		return problem // a control group refuses with EPERM
	}
	problem.Remedy = "have an administrator give this user read and write access to it"
	if gid := info.Sys().(*syscall.Stat_t).Gid; gid != 0 && info.Mode()&0o060 == 0o060 {
		group := strconv.Itoa(int(gid))
		if named, err := user.LookupGroupId(group); err == nil {
			group = named.Name
		}
		problem.Remedy = fmt.Sprintf("have an administrator run `usermod -aG %s %s`, and log in again", group, name)
	}
	return problem
}
