package calls

import (
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/engine"
)

// Datatype is a datatype.
type Datatype struct {
	handle
	core *datatype.Type
}

func predefineDatatypes() {
	Datatypes.open("Datatype", "MPI_DATATYPE_NULL")
	for _, constant := range constantsOf("Datatype") {
		if named := datatype.Named(constant.Name); named != nil {
			Datatypes.predefine(constant.Standard, &Datatype{core: named})
		}
	}
}

// buffer describes count items at an address.
func (t *Datatype) buffer(address Address, count int) (engine.Buffer, error) {
	return bufferAt(t.core, address, 0, count)
}
