package calls

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

var (
	fileErrhandler atomic.Pointer[Errhandler] // of MPI_FILE_NULL; nil means MPI_ERRORS_RETURN
	refused        sync.Map                   // the file calls that the user has been warned about
)

// Refuse raises the error of a call that exists only so that programs load.
func Refuse(call string, c *Comm) int {
	const code = abi.ErrUnsupportedOperation
	err := fail(code, "gorun does not have this call; its docs/compatibility.md lists those that it has")
	if !strings.HasPrefix(call, "MPI_File_") {
		return Raise(call, c, err)
	}

	err = inCall(call, err)
	remember(code, err.Error())
	// File errors are returned by default. A program that never looks at them would lose its output in silence.
	if _, told := refused.LoadOrStore(call, true); !told && library.State.phase.Load() == running {
		job.Notice("warning: " + err.Error())
	}
	cmp.Or(fileErrhandler.Load(), errorsReturn).run(native("MPI_FILE_NULL"), code, err)
	return Errors.Native(code)
}

func checkFile(file Address) error {
	if int(file) != native("MPI_FILE_NULL") {
		return fail(abi.ErrFile, "the handle is no MPI_File")
	}
	return nil
}

// FileSetErrhandler sets the handler of MPI_FILE_NULL.
func FileSetErrhandler(file Address, handler *Errhandler) error {
	err := checkFile(file)
	if err == nil {
		fileErrhandler.Store(handler)
	}
	return err
}

// FileGetErrhandler returns the handler of MPI_FILE_NULL.
func FileGetErrhandler(file Address) (*Errhandler, error) {
	return cmp.Or(fileErrhandler.Load(), errorsReturn), checkFile(file)
}
