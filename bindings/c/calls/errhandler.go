package calls

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// Errhandler says what an error leads to.
type Errhandler struct {
	handle
	function Address // zero if predefined
}

var errorsAreFatal, errorsReturn *Errhandler

func predefineErrhandlers() {
	Errhandlers.open("Errhandler", "MPI_ERRHANDLER_NULL")
	errorsAreFatal = Errhandlers.predefine(abi.ErrorsAreFatal, &Errhandler{})
	errorsReturn = Errhandlers.predefine(abi.ErrorsReturn, &Errhandler{})
	Errhandlers.predefine(abi.ErrorsAbort, &Errhandler{})
}

// Raise hands the error of a call to the handler in charge, and returns the code for C. c is the
// communicator among the call's arguments, or nil.
func Raise(call string, c *Comm, err error) int {
	if c = cmp.Or(commOf(err), c); c == nil {
		// MPI 4 gives such errors to MPI_COMM_SELF, and programs written for MPI 3 expect MPI_COMM_WORLD.
		if c = self; self.handler() == errorsAreFatal {
			c = world
		}
	}
	code := codeOf(err)
	err = inCall(call, err)
	remember(code, err.Error())
	c.runHandler(code, err)
	return Errors.Native(code)
}

// runHandler runs the communicator's error handler.
func (c *Comm) runHandler(code int, err error) {
	switch handler := c.handler(); {
	case handler == errorsReturn:
	case handler.predefined():
		abortFor(err)
	default:
		comm, nativeCode := Comms.retain(c), Errors.Native(code)
		library.Invoke(handler.function, &comm, &nativeCode)
		Comms.release(c)
	}
}

func (c *Comm) handler() *Errhandler {
	if handler := c.errhandler.Load(); handler != nil {
		return handler
	}
	return errorsAreFatal
}

// inheritErrhandler gives a new communicator its parent's error handler.
func (c *Comm) inheritErrhandler(parent *Comm) { c.errhandler.Store(parent.errhandler.Load()) }

// CreateErrhandler wraps a C function.
func CreateErrhandler(function Address) (*Errhandler, error) {
	if function == 0 {
		return nil, fail(abi.ErrArg, "the function is NULL")
	}
	return &Errhandler{function: function}, nil
}

// CommSetErrhandler attaches an error handler.
func CommSetErrhandler(c *Comm, handler *Errhandler) error {
	c.errhandler.Store(handler)
	return nil
}

// CommGetErrhandler returns the attached error handler.
func CommGetErrhandler(c *Comm) (*Errhandler, error) { return c.handler(), nil }

// CommCallErrhandler raises an error of the program's own.
func CommCallErrhandler(c *Comm, code int) error {
	text, _ := errorText(code)
	c.runHandler(code, fmt.Errorf("MPI_Comm_call_errhandler with code %d: %s", Errors.Native(code), text))
	return nil
}

// ErrhandlerFree has nothing to do: communicators that use the handler keep it alive.
func ErrhandlerFree(*Errhandler) error { return nil }

// refused holds the names of the file calls that the user has been warned about.
var refused sync.Map

// Refuse raises the error of a call that exists only so that programs load.
func Refuse(call string, c *Comm) int {
	err := fail(abi.ErrUnsupportedOperation, "gorun does not have this call; its docs/compatibility.md lists those that it has")
	if strings.HasPrefix(call, "MPI_File_") {
		// File errors are returned by default, and many programs never look at them.
		text := inCall(call, err).Error()
		if _, told := refused.LoadOrStore(call, true); !told && library.State.phase.Load() == running {
			job.Notice("warning: " + text)
		}
		remember(abi.ErrUnsupportedOperation, text)
		return Errors.Native(abi.ErrUnsupportedOperation)
	}
	return Raise(call, c, err)
}
