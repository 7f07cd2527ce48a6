package choose

// The transports that every job has register themselves.
import (
	_ "github.com/gorun-mpi/gorun/transport/fabric"
	_ "github.com/gorun-mpi/gorun/transport/inproc"
	_ "github.com/gorun-mpi/gorun/transport/shm"
	_ "github.com/gorun-mpi/gorun/transport/tcp"
)
