//go:build !static

package opencl

import "github.com/ebitengine/purego"

// Static says whether this build leaves OpenCL out.
const Static = false

type library uintptr

func openLibrary(name string) (library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	return library(handle), err
}

// find returns the address of a symbol of the library or of one that it needs, or 0.
func (l library) find(symbol string) uintptr {
	address, _ := purego.Dlsym(uintptr(l), symbol)
	return address
}

func bind(function any, address uintptr) { purego.RegisterFunc(function, address) }
