package calls

import "github.com/gorun-mpi/gorun/bindings/c/abi"

// StatusLayout places the fields of an ABI's MPI_Status, in bytes.
type StatusLayout struct {
	Size    int
	Public  int // MPI_SOURCE, which MPI_TAG and MPI_ERROR follow
	Private int // eight bytes for the library: twice the message's size, plus one if it was cancelled
}

// Status is the address of an MPI_Status or of an array of them. It is zero if the program ignores them.
type Status Address

// StatusIn translates the library's MPI_STATUS_IGNORE.
func StatusIn(address int) Status {
	if Address(address) == statusIgnore {
		return 0
	}
	return Status(address)
}

const (
	sourceField = iota
	tagField
	errorField
)

func (s Status) field(field int) Address { return Address(s).plus(library.Status.Public + 4*field) }

func (s Status) private() Address { return Address(s).plus(library.Status.Private) }

// at returns element i of an array.
func (s Status) at(i int) Status {
	if s == 0 {
		return 0
	}
	return s + Status(i*library.Status.Size)
}

// set describes a message. It leaves MPI_ERROR alone, as the standard asks.
func (s Status) set(source, tag, size int) {
	if s != 0 {
		s.field(sourceField).store(4, Ranks.Native(source))
		s.field(tagField).store(4, Tags.Native(tag))
		s.private().store(8, size<<1)
	}
}

// setEmpty stores what the standard calls an empty status.
func (s Status) setEmpty() {
	s.set(abi.AnySource, abi.AnyTag, 0)
	s.setError(abi.Success)
}

func (s Status) setError(code int) {
	if s != 0 {
		s.field(errorField).store(4, Errors.Native(code))
	}
}

// size returns the message's size in bytes.
func (s Status) size() int { return int(uint(s.private().load(8)) >> 1) }

func (s Status) cancelled() bool { return s.private().load(8)&1 == 1 }

func (s Status) setPrivate(size int, cancelled bool) { s.private().store(8, size<<1|Truth(cancelled)) }

// check refuses MPI_STATUS_IGNORE, for calls that are about the status.
func (s Status) check() error {
	if s == 0 {
		return fail(abi.ErrArg, "status is NULL or MPI_STATUS_IGNORE")
	}
	return nil
}

// count returns what a function makes of the message's size, or MPI_UNDEFINED.
func (s Status) count(divide func(size int) (count int, whole bool)) (int, error) {
	if err := s.check(); err != nil {
		return 0, err
	}
	if count, whole := divide(s.size()); whole {
		return count, nil
	}
	return abi.Undefined, nil
}

// GetCount counts the items of a datatype in a message.
func GetCount(s Status, t *Datatype) (int, error) { return s.count(t.core.Items) }

// GetElements counts the basic elements in a message.
func GetElements(s Status, t *Datatype) (int, error) { return s.count(t.core.Elements) }

// StatusSetElements is for the query function of a generalized request.
func StatusSetElements(s Status, t *Datatype, count int) error {
	if s != 0 {
		s.setPrivate(t.core.SizeOfElements(count), s.cancelled())
	}
	return s.check()
}

// TestCancelled reports whether a request was cancelled.
func TestCancelled(s Status) (bool, error) { return s != 0 && s.cancelled(), s.check() }

// StatusSetCancelled is for the query function of a generalized request.
func StatusSetCancelled(s Status, cancelled bool) error {
	if s != 0 {
		s.setPrivate(s.size(), cancelled)
	}
	return s.check()
}

func (s Status) get(field int) (int, error) {
	if s == 0 {
		return 0, s.check()
	}
	return s.field(field).load(4), nil
}

func (s Status) put(field, value int) error {
	if s != 0 {
		s.field(field).store(4, value)
	}
	return s.check()
}

// StatusGetSource returns MPI_SOURCE.
func StatusGetSource(s Status) (int, error) { return s.get(sourceField) }

// StatusGetTag returns MPI_TAG.
func StatusGetTag(s Status) (int, error) { return s.get(tagField) }

// StatusGetError returns MPI_ERROR.
func StatusGetError(s Status) (int, error) { return s.get(errorField) }

// StatusSetSource stores MPI_SOURCE.
func StatusSetSource(s Status, source int) error { return s.put(sourceField, source) }

// StatusSetTag stores MPI_TAG.
func StatusSetTag(s Status, tag int) error { return s.put(tagField, tag) }

// StatusSetError stores MPI_ERROR.
func StatusSetError(s Status, code int) error { return s.put(errorField, code) }

// StatusC2f copies a status to Fortran's form, which has the same bytes.
func StatusC2f(s Status, fortran Address) error { return copyStatus(Status(fortran), s) }

// StatusF2c copies a status from Fortran's form.
func StatusF2c(fortran Address, s Status) error { return copyStatus(s, Status(fortran)) }

func copyStatus(dst, src Status) error {
	if dst == 0 || src == 0 {
		return Status(0).check()
	}
	copy(Address(dst).bytes(library.Status.Size), Address(src).bytes(library.Status.Size))
	return nil
}
