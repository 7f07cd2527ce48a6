package bootstrap

import (
	"context"
	"errors"

	"github.com/gorun-mpi/gorun/internal/control"
)

// PublishName enters a service's port in the directory that gorun keeps for the job.
func PublishName(job Job, service, port string) error {
	_, err := askDirectory(job, control.Name{Action: control.PublishName, Service: service, Port: port})
	return err
}

// UnpublishName undoes PublishName.
func UnpublishName(job Job, service string) error {
	_, err := askDirectory(job, control.Name{Action: control.UnpublishName, Service: service})
	return err
}

// LookupName returns the port of a published service.
func LookupName(job Job, service string) (port string, err error) {
	return askDirectory(job, control.Name{Service: service})
}

func askDirectory(job Job, call control.Name) (port string, err error) {
	switch j := job.(type) {
	case *aloneJob:
		adopted, err := j.ensureAdopted()
		if err != nil {
			return "", err
		}
		return askDirectory(adopted.agentJob, call)
	case *agentJob:
		answer, err := control.Await[control.Name](context.Background(), j.conn.Ask(&call))
		if err != nil {
			return "", err
		}
		return answer.Port, nil
	}
	return "", errors.New("services have names only in a job that gorun has started")
}
