package calls

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// callSites lets reports and traces speak of the program's own calls.
type callSites struct {
	names, lines sync.Map // by return address, in Go and in C
}

// Call looks for a dispatcher, which has the name of its call.
func (s *callSites) Call(callers []uintptr) string {
	for _, pc := range slices.Backward(callers) {
		if name := memoized(&s.names, pc, dispatcherAt); name != "" {
			return name
		}
	}
	return ""
}

// Line is known only if one thread at a time makes calls.
func (s *callSites) Line() string {
	if threadLevel == abi.ThreadMultiple {
		return ""
	}
	return memoized(&s.lines, library.State.caller.Load(), lineBefore)
}

func memoized(known *sync.Map, pc uintptr, find func(pc uintptr) string) string {
	text, ok := known.Load(pc)
	if !ok {
		text = find(pc)
		known.Store(pc, text)
	}
	return text.(string)
}

func dispatcherAt(pc uintptr) string {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	if name, ok := strings.CutPrefix(frame.Function, "main."); ok {
		return name
	}
	return ""
}

// mostDebugInfo bounds what a rank reads for a report that may never be printed.
const mostDebugInfo = 32 << 20

// lineBefore returns nothing unless the code was compiled with -g.
func lineBefore(returnAddress uintptr) string {
	path, address := library.Locate(Address(returnAddress - 1))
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
