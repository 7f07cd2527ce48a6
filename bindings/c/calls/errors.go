package calls

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
)

// Error is an error with the code that C gets for it.
type Error struct {
	code int
	comm *Comm // whose handler is in charge, if the call's arguments do not say
	err  error
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// fail returns an error of a class, such as abi.ErrType. The format may use %w.
func fail(class int, format string, args ...any) error {
	return &Error{code: class, err: fmt.Errorf(format, args...)}
}

// failCallback returns the error for what a user's function has returned, and nil for success.
func failCallback(result int, what string) error {
	if result == abi.Success {
		return nil
	}
	code := Errors.Standard(result)
	if code == meaningless {
		code = abi.ErrOther
	}
	return fail(code, "%s returned %d", what, result)
}

// on puts a communicator's handler in charge of an error.
func (c *Comm) on(err error) error {
	if err == nil {
		return nil
	}
	return &Error{code: codeOf(err), comm: c, err: err}
}

// commOf returns the communicator that on has put in charge of an error, or nil.
func commOf(err error) *Comm {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.comm
	}
	return nil
}

func codeOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.code
	}
	return classify(err)
}

// inCall puts the name of the C call in front of an error.
func inCall(call string, err error) error { return fmt.Errorf("%s: %w", call, err) }

// firstUserCode lies above MPI_ERR_LASTCODE in every ABI.
const firstUserCode = 0x40000000

// codes holds the classes and codes that the program has added, and what MPI_Error_string says.
var codes = struct {
	sync.Mutex
	next    int
	classes map[int]int // of the added codes; a class is its own
	texts   map[int]string
	latest  map[int]string // the last error of each predefined class
}{next: firstUserCode, classes: map[int]int{}, texts: map[int]string{}, latest: map[int]string{}}

// remember keeps an error's details for MPI_Error_string. Codes are bare classes, because many
// programs compare them without MPI_Error_class.
func remember(code int, text string) {
	codes.Lock()
	defer codes.Unlock()
	codes.latest[code] = text
}

// lastUsedCode is the value of the attribute MPI_LASTUSEDCODE, in the library's terms.
func lastUsedCode() int {
	codes.Lock()
	defer codes.Unlock()
	last := native("MPI_ERR_LASTCODE")
	for code, class := range codes.classes {
		if code == class {
			last = max(last, class)
		}
	}
	return last
}

func errorText(code int) (string, error) {
	codes.Lock()
	defer codes.Unlock()
	if _, ok := codes.classes[code]; ok {
		return codes.texts[code], nil
	}
	name := className(code)
	if name == "" {
		return "", fail(abi.ErrArg, "there is no such error code")
	}
	if latest := codes.latest[code]; latest != "" {
		return name + ", most recently in " + latest, nil
	}
	return name, nil
}

// className returns the name of a predefined class, or nothing.
func className(code int) string {
	if code == native("MPI_ERR_LASTCODE") {
		return "MPI_ERR_LASTCODE"
	}
	for _, constant := range constantsOf("Error") {
		if constant.Standard == code {
			return constant.Name
		}
	}
	return ""
}

// ErrorString describes a code.
func ErrorString(code int, text Text) (int, error) {
	description, err := errorText(code)
	return text.put(description, native("MPI_MAX_ERROR_STRING")), err
}

// ErrorClass returns the class of a code.
func ErrorClass(code int) (int, error) {
	codes.Lock()
	defer codes.Unlock()
	if class, ok := codes.classes[code]; ok {
		return class, nil
	}
	if className(code) == "" {
		return 0, fail(abi.ErrArg, "there is no such error code")
	}
	return code, nil
}

// AddErrorClass makes a class.
func AddErrorClass() (int, error) {
	codes.Lock()
	defer codes.Unlock()
	codes.classes[codes.next] = codes.next
	codes.next++
	return codes.next - 1, nil
}

// AddErrorCode makes a code in a class.
func AddErrorCode(class int) (int, error) {
	if own, err := ErrorClass(class); err != nil || own != class {
		return 0, fail(abi.ErrArg, "there is no such error class")
	}
	codes.Lock()
	defer codes.Unlock()
	codes.classes[codes.next] = class
	codes.next++
	return codes.next - 1, nil
}

// changeAdded runs change if code is one that the program has added.
func changeAdded(code int, change func() error) error {
	codes.Lock()
	defer codes.Unlock()
	if _, ok := codes.classes[code]; !ok {
		return fail(abi.ErrArg, "the error code is not one that the program has added")
	}
	return change()
}

// AddErrorString sets the text of an added code.
func AddErrorString(code int, text string) error {
	return changeAdded(code, func() error {
		codes.texts[code] = text
		return nil
	})
}

// RemoveErrorString drops the text of an added code.
func RemoveErrorString(code int) error {
	return changeAdded(code, func() error {
		if _, ok := codes.texts[code]; !ok {
			return fail(abi.ErrArg, "the error code has no string")
		}
		delete(codes.texts, code)
		return nil
	})
}

// RemoveErrorCode drops an added code.
func RemoveErrorCode(code int) error { return removeAdded(code, false) }

// RemoveErrorClass drops an added class.
func RemoveErrorClass(class int) error { return removeAdded(class, true) }

func removeAdded(code int, isClass bool) error {
	return changeAdded(code, func() error {
		if (codes.classes[code] == code) != isClass {
			return fail(abi.ErrArg, "an error class and an error code are mixed up")
		}
		if _, ok := codes.texts[code]; ok {
			return fail(abi.ErrArg, "its string must be removed first")
		}
		for member, class := range codes.classes {
			if class == code && member != code {
				return fail(abi.ErrArg, "its codes must be removed first")
			}
		}
		delete(codes.classes, code)
		return nil
	})
}
