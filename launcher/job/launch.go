package job

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gorun-mpi/gorun/internal/control"
	"github.com/gorun-mpi/gorun/launcher/placement"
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
		plan.Programs = append(plan.Programs, control.Program{Args: p.Args, Path: files[i].path, Dir: p.Dir, Env: control.Forwarded(p.Env)})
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
