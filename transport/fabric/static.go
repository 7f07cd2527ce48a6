//go:build !linux || static

package fabric

import (
	"errors"
	"math"
)

func bindLibrary(string, map[string]*uintptr) error {
	return errors.New("this program was built with -tags static, or not for Linux")
}

func call(uintptr, ...uintptr) uintptr { panic("fabric: call without a library") }

func lockable() uint64 { return math.MaxUint64 }
