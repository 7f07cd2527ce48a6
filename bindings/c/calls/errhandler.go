package calls

import (
	"cmp"
	"fmt"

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

func (c *Comm) runHandler(code int, err error) {
	defer Comms.release(c)
	c.handler().run(Comms.retain(c), code, err)
}

// run deals with an error on the object that has a handle.
func (h *Errhandler) run(handle, code int, err error) {
	switch {
	case h == errorsReturn:
	case h.predefined():
		abortFor(err)
	default:
		code = Errors.Native(code)
		library.Invoke(h.function, &handle, &code)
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
