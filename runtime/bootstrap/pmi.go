package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/internal/settings"
	"github.com/gorun-mpi/gorun/runtime/bootstrap/pmi"
)

const (
	pmiVariable = "PMI_FD"
	maxPMIRanks = 1 << 24
)

// pmiJob is a rank that `srun --mpi=pmi2` or MPICH's mpiexec has started. PMI carries no news of
// other ranks and gorun is not there to watch, so the Observer hears nothing.
type pmiJob struct {
	info      Info
	client    *pmi.Client
	processes sync.Map // of Process, by id
	left      atomic.Bool
}

func joinPMI() (Job, error) {
	descriptor, descriptorErr := strconv.Atoi(os.Getenv(pmiVariable))
	rank, rankErr := strconv.Atoi(os.Getenv("PMI_RANK"))
	size, sizeErr := strconv.Atoi(os.Getenv("PMI_SIZE"))
	if errors.Join(descriptorErr, rankErr, sizeErr) != nil || descriptor < 0 || rank < 0 || rank >= size || size > maxPMIRanks {
		return nil, fmt.Errorf("PMI_FD=%q, PMI_RANK=%q and PMI_SIZE=%q do not describe a rank",
			os.Getenv(pmiVariable), os.Getenv("PMI_RANK"), os.Getenv("PMI_SIZE"))
	}
	inherited := os.NewFile(uintptr(descriptor), pmiVariable)
	conn, err := net.FileConn(inherited) // a copy that children do not inherit
	if err != nil {
		return nil, fmt.Errorf("this program was started by a PMI launcher, but something in between closed PMI_FD=%d: %w", descriptor, err)
	}
	inherited.Close()
	os.Unsetenv(pmiVariable)
	client, err := pmi.Open(conn)
	if err != nil {
		return nil, err
	}
	job := &pmiJob{client: client, info: Info{Rank: rank, Size: size, Universe: size, Ancestor: os.Getppid()}}
	if err := job.describe(); err != nil {
		job.Abort(1, err.Error()) // or the others would wait for this rank for ever
		job.Close()
		return nil, err
	}
	return job, nil
}

func (j *pmiJob) describe() (err error) {
	info := &j.info
	if info.Settings, err = settings.FromEnvironment(); err != nil {
		return err
	}
	if info.HostName, err = os.Hostname(); err != nil {
		return err
	}
	if info.Program, err = j.client.Program(); err != nil {
		return err
	}
	if info.Hosts, err = j.client.Hosts(info.Size); err != nil {
		return err
	}
	var leaders, local []int // each host's lowest rank; the ranks of this host
	numbers, own := map[int]int{}, info.Hosts[info.Rank]
	for rank, host := range info.Hosts {
		if _, seen := numbers[host]; !seen {
			numbers[host], leaders = len(leaders), append(leaders, rank)
		}
		if host == own {
			local = append(local, rank)
		}
		info.Hosts[rank] = numbers[host]
	}
	info.LocalRank, info.Networked = slices.Index(local, info.Rank), len(leaders) > 1
	if info.LocalRank == 0 {
		return j.lead(leaders, len(local))
	}
	return j.follow(local[0])
}

func pmiKey(what string, rank int) string { return fmt.Sprintf("gorun-%s-%d", what, rank) }

func (j *pmiJob) Info() *Info { return &j.info }

func (j *pmiJob) Publish(card []byte) error {
	if err := j.client.Put(pmiKey("card", j.info.Rank), append([]byte(j.info.HostName+"\x00"), card...)); err != nil {
		return err
	}
	return j.client.Barrier()
}

func (j *pmiJob) Lookup(id int) (Process, error) {
	if process, ok := j.processes.Load(id); ok {
		return process.(Process), nil
	}
	if id < 0 || id >= j.info.Size {
		return Process{}, errUnpublished(id)
	}
	value, err := j.client.Get(pmiKey("card", id))
	if err != nil {
		return Process{}, err
	}
	hostName, card, _ := bytes.Cut(value, []byte{0})
	process := Process{Host: j.info.Hosts[id], HostName: string(hostName), Card: card}
	j.processes.Store(id, process)
	return process, nil
}

func (j *pmiJob) Watch(Observer) {}

func (j *pmiJob) Notice(text string) { printNotice(text) }

func (j *pmiJob) Spawn(context.Context, SpawnRequest) (first, size int, err error) {
	return 0, 0, errors.New("a job that srun or mpiexec started cannot spawn; start it with gorun")
}

func (j *pmiJob) Leave() error {
	err := j.client.Barrier()
	j.left.Store(err == nil)
	return err
}

func (j *pmiJob) Abort(code int, reason string) {
	j.left.Store(false)
	printNotice(fmt.Sprintf("rank %d on %s: %s", j.info.Rank, j.info.HostName, reason))
	_ = j.client.Abort(ExitStatus(code)) // if the launcher has gone, so has the job
}

func (j *pmiJob) Close() error {
	j.info.Memory.Close()
	if j.left.Swap(false) {
		return j.client.Finalize()
	}
	return j.client.Close()
}
