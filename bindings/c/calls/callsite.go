package calls

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// describeCaller returns the C call that a stack is serving and, if it can, the line that made it.
func describeCaller(callers []uintptr) (call, where string) {
	frames := runtime.CallersFrames(callers)
	for more := len(callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if name, ok := strings.CutPrefix(frame.Function, "main."); ok { // a dispatcher
			if threadLevel < abi.ThreadMultiple {
				where = lineOf(Address(library.State.caller.Load()))
			}
			return name, where
		}
	}
	return "", ""
}

var lines sync.Map // by return address

func lineOf(returnAddress Address) string {
	line, ok := lines.Load(returnAddress)
	if !ok {
		line = lookUpLine(library.Locate(returnAddress - 1))
		lines.Store(returnAddress, line)
	}
	return line.(string)
}

// mostDebugInfo bounds what a rank reads for a report that may never be printed.
const mostDebugInfo = 32 << 20

// lookUpLine returns nothing unless the file was compiled with -g.
func lookUpLine(path string, address uint64) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info := file.Section(".debug_info"); info == nil || info.Size > mostDebugInfo {
		return ""
	}
	data, err := file.DWARF()
	if err != nil {
		return ""
	}
	unit, err := data.Reader().SeekPC(address)
	if err != nil {
		return ""
	}
	var line dwarf.LineEntry
	if table, _ := data.LineReader(unit); table == nil || table.SeekPC(address, &line) != nil || line.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", filepath.Base(line.File.Name), line.Line)
}
