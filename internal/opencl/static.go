//go:build static

package opencl

import "errors"

// Static says whether this build leaves OpenCL out.
const Static = true

type library struct{}

func openLibrary(string) (library, error) {
	return library{}, errors.New("this program was built with -tags static")
}

func (library) find(string) uintptr { return 0 }

func bind(any, uintptr) {}
