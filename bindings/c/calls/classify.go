package calls

import (
	"errors"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core"
	"github.com/gorun-mpi/gorun/runtime/core/datatype"
	"github.com/gorun-mpi/gorun/runtime/core/group"
	"github.com/gorun-mpi/gorun/runtime/core/topology"
)

// causes gives the core's errors their classes. The first that matches counts.
var causes = []struct {
	err   error
	class int
}{
	{core.ErrRevoked, abi.ErrRevoked},
	{core.ErrMismatch, abi.ErrNotSame},
	{core.ErrOverlap, abi.ErrBuffer},
	{core.ErrRankFailed, abi.ErrProcFailed},
	{core.ErrTruncated, abi.ErrTruncate},
	{core.ErrSpawn, abi.ErrSpawn},
	{core.ErrPort, abi.ErrPort},
	{core.ErrGroup, abi.ErrGroup},
	{core.ErrRank, abi.ErrRank},
	{core.ErrTag, abi.ErrTag},
	{core.ErrLength, abi.ErrCount},
	{core.ErrType, abi.ErrType},
	{core.ErrClosed, abi.ErrComm},
	{core.ErrRequestUsed, abi.ErrRequest},
	{datatype.ErrCount, abi.ErrCount},
	{datatype.ErrArgument, abi.ErrArg},
	{datatype.ErrUncommitted, abi.ErrType},
	{datatype.ErrNilBuffer, abi.ErrBuffer},
	{datatype.ErrRoom, abi.ErrTruncate},
	{group.ErrRank, abi.ErrRank},
	{group.ErrRange, abi.ErrArg},
	{topology.ErrDimensions, abi.ErrDims},
	{topology.ErrTopology, abi.ErrArg},
	{topology.ErrOutside, abi.ErrRank},
}

func classify(err error) int {
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			return cause.class
		}
	}
	return abi.ErrOther
}
