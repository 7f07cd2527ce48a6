package core

import (
	"github.com/gorun-mpi/gorun/runtime/engine"
	"github.com/gorun-mpi/gorun/transport"
)

type (
	collectiveState   struct{}
	collectiveRuntime struct{}
)

func (c *Comm) closeCollective() error                        { return nil }
func (rt *Runtime) finishCollectives() error                  { return nil }
func (rt *Runtime) checkCollectives() error                   { return nil }
func (rt *Runtime) collectiveSignal(transport.Peer, []byte)   {}
func (rt *Runtime) collectiveSleeps(engine.Envelope)          {}
func (rt *Runtime) describeCollective(engine.Envelope) string { return "a collective" }
