package job

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/internal/devices"
	"github.com/gorun-mpi/gorun/launcher/placement"
	"github.com/gorun-mpi/gorun/launcher/program"
	"github.com/gorun-mpi/gorun/launcher/remote"
)

// launch starts a world: the first, or one that a rank's call asks for.
func (j *job) launch(programs []Program, spawn *control.Message) (err error) {
	j.launching.Lock()
	defer j.launching.Unlock()
	files, err := j.findFiles(programs)
	if err != nil {
		return err
	}
	places, rankEnv, err := j.place(programs)
	if err != nil {
		return err
	}
	plan, used := j.plan(programs, files, places, spawn)
	plan.RankEnv = rankEnv
	if spawn == nil && j.Stdin >= len(places) {
		return fmt.Errorf("--stdin %d: the job has only %d ranks", j.Stdin, len(places))
	}
	err = eachHost(j.ctx, used, func(h *host) error { return j.prepare(h, plan, files) })

	j.mutex.Lock()
	defer j.mutex.Unlock()
	if i := slices.IndexFunc(used, func(h *host) bool { return h.lost }); err == nil && i >= 0 {
		err = fmt.Errorf("%s has been lost", used[i].Name)
	}
	if err == nil && j.ctx.Err() != nil {
		err = errors.New("the job is ending")
	}
	if err != nil {
		for _, place := range places {
			j.pool.Release(place)
		}
		return err
	}
	j.enrol(programs, places, spawn)
	for _, h := range used {
		h.conn.Tell(&control.Start{First: plan.World.First})
	}
	return nil
}

// file is a program as gorun's own host has it.
type file struct {
	path   string                 // empty if only other hosts may have it
	digest func() (string, error) // nil unless a host that lacks it is sent a copy
}

func (j *job) findFiles(programs []Program) ([]file, error) {
	files := make([]file, len(programs))
	for i, p := range programs {
		if len(p.Args) == 0 {
			continue
		}
		path, onPath, err := j.findFile(p)
		if err != nil {
			return nil, err
		}
		files[i].path = path
		if path != "" && !onPath { // what is installed seldom runs without the rest of its package
			files[i].digest = sync.OnceValues(func() (string, error) { return remote.Digest(path) })
		}
	}
	return files, nil
}

// findFile looks from the program's working folder, and then from gorun's.
func (j *job) findFile(p Program) (path string, onPath bool, err error) {
	here, _ := filepath.Abs(".")
	for _, dir := range []string{p.Dir, here} {
		if path, onPath, err := program.Find(p.Args[0], dir, slices.Concat(os.Environ(), p.Env)); err == nil && (onPath || !program.IsGoSource(path)) {
			return path, onPath, nil
		}
		if source := program.In(dir, p.Args[0]); program.IsGoSource(source) {
			path, err := program.Build(j.ctx, source)
			return path, false, err
		}
	}
	return "", false, nil
}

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
		found, err := control.Await[control.Discovered](j.ctx, h.conn.Ask(&control.Discover{Env: forwarded(env)}))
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

// forwarded puts the user's GORUN_ settings, which every host must share, before a program's own variables.
func forwarded(env []string) []string {
	shared := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return !strings.HasPrefix(setting, "GORUN_") || strings.HasPrefix(setting, control.OwnerVariable+"=")
	})
	return append(shared, env...)
}

// plan describes a world to the hosts that it uses.
func (j *job) plan(programs []Program, files []file, places []placement.Rank, spawn *control.Message) (plan control.Prepare, used []*host) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	plan = control.Prepare{
		World: control.World{
			First: len(j.processes), Universe: max(j.pool.Slots(), len(places)), Networked: len(j.hosts) > 1,
			Secret: j.secret, Settings: j.Settings,
		},
		BindToCores: j.BindToCores, Stdin: j.Stdin, Terminal: isTerminal(os.Stdout),
	}
	if spawn == nil {
		plan.Adopted = j.Adopted
	} else {
		plan.World.Greeting = spawn.Body.(*control.Spawn).Greeting
	}
	for i, p := range programs {
		plan.Programs = append(plan.Programs, control.Program{Args: p.Args, Path: files[i].path, Dir: p.Dir, Env: forwarded(p.Env)})
	}
	for _, place := range places {
		plan.World.Hosts = append(plan.World.Hosts, place.Host)
		plan.Programs[place.Program].Ranks++
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(plan.World.Hosts))) {
		used = append(used, j.hosts[number])
	}
	return plan, used
}

// prepare gets a host ready. A program that it lacks is first looked for in its cache, and then sent.
func (j *job) prepare(h *host, plan control.Prepare, files []file) error {
	if err := j.connect(h); err != nil {
		return err
	}
	plan.Host, plan.HostName, plan.Programs = h.number, h.Name, slices.Clone(plan.Programs)
	shipped := make([]bool, len(files))
	for {
		prepared, err := control.Await[control.Prepared](j.ctx, h.conn.Ask(&plan))
		if err != nil {
			return j.blame(h, err)
		} else if prepared.Lacks == nil {
			return nil
		}
		switch wanted := &plan.Programs[prepared.Program]; {
		case files[prepared.Program].digest == nil || shipped[prepared.Program]:
			err = prepared.Lacks
		case wanted.Digest == "":
			wanted.Digest, err = files[prepared.Program].digest()
		default:
			shipped[prepared.Program], err = true, j.ship(h, wanted)
		}
		if err != nil {
			return j.blame(h, err)
		}
	}
}

func (j *job) ship(h *host, wanted *control.Program) error {
	source, err := os.Open(wanted.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	buffer := make([]byte, 1<<20)
	for {
		n, readErr := source.Read(buffer)
		err := h.conn.Call(&control.Ship{Digest: wanted.Digest, Name: filepath.Base(wanted.Path), Bytes: buffer[:n]})
		if readErr != nil && readErr != io.EOF {
			return readErr
		} else if err != nil || n == 0 {
			return err
		}
	}
}

// enrol enters a world that is about to start in the job's tables.
func (j *job) enrol(programs []Program, places []placement.Rank, spawn *control.Message) {
	w := &world{number: len(j.worlds), first: len(j.processes), programs: programs, spawn: spawn}
	for rank, place := range places {
		w.ranks = append(w.ranks, &process{id: w.first + rank, rank: rank, world: w, host: j.hosts[place.Host], place: place})
	}
	j.worlds, j.processes, j.live = append(j.worlds, w), append(j.processes, w.ranks...), j.live+len(w.ranks)
	if j.Settings.Verbose {
		j.say("starting " + whereRanksRun(w))
	}
}
