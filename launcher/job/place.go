package job

import (
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/launcher/placement"
)

// place takes slots for a world, and devices if it asks for them.
func (j *job) place(programs []Program) (places []placement.Rank, rankEnv map[int][]string, err error) {
	var offers []devices.Offer
	var warning string
	if wantGPUs(programs) {
		if offers, warning, err = j.discover(programs); err != nil {
			return nil, nil, err
		}
	}
	j.locked(func() {
		for number, offer := range offers {
			j.pool.SetDevices(number, len(offer.Devices))
		}
		places, err = j.pool.Place(demands(programs))
	})
	if err != nil {
		for number, offer := range offers {
			err = fmt.Errorf("%w\n%s: %v", err, j.hosts[number].Name, offer)
		}
		return nil, nil, err
	}
	if warning != "" {
		j.say("warning: " + warning)
	}
	rankEnv = map[int][]string{}
	for rank, place := range places {
		if programs[place.Program].GPUs != nil {
			rankEnv[rank] = offers[place.Host].Environment(place.Devices)
		}
	}
	return places, rankEnv, nil
}

func (j *job) discover(programs []Program) (offers []devices.Offer, warning string, err error) {
	env := programs[slices.IndexFunc(programs, func(p Program) bool { return p.GPUs != nil })].Env
	inventories := make([]devices.Inventory, len(j.hosts))
	err = eachHost(j.ctx, j.hosts, func(h *host) error {
		if err := j.connect(h); err != nil {
			return err
		}
		found, err := control.Await[control.Discovered](j.ctx, h.conn.Ask(&control.Discover{Env: control.Forwarded(env)}))
		if err != nil {
			return j.blame(h, err)
		}
		return msgpack.Unmarshal(found.Inventory, &inventories[h.number])
	})
	if err == nil {
		offers, warning = devices.Offers(inventories)
	}
	return offers, warning, err
}
