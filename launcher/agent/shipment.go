package agent

import (
	"errors"
	"io"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

// shipment is a program on its way into the host's cache.
type shipment struct {
	pieces *io.PipeWriter
	kept   chan error
}

func (a *agent) keep(piece *control.Ship) error {
	if a.shipment == nil {
		reader, writer := io.Pipe()
		kept := make(chan error, 1)
		a.shipment = &shipment{pieces: writer, kept: kept}
		go func() {
			_, err := remote.Keep(piece.Digest, piece.Name, reader)
			reader.Close()
			kept <- err
		}()
	}
	current := a.shipment
	if len(piece.Bytes) > 0 {
		if _, err := current.pieces.Write(piece.Bytes); err == nil {
			return nil
		}
	}
	a.shipment = nil
	return errors.Join(current.pieces.Close(), <-current.kept)
}
