package control

import "fmt"

// Name is a call on the job's directory of services. A Name with the service's port answers it.
type Name struct {
	Action        NameAction
	Service, Port string
}

// NameAction says what a Name does.
type NameAction int

// The actions.
const (
	LookupName NameAction = iota
	PublishName
	UnpublishName
)

// Directory holds the port of each service that a job's processes have published.
type Directory map[string]string

// Serve returns the answer to a call.
func (d Directory) Serve(call *Name) any {
	port, found := d[call.Service]
	switch {
	case call.Action == PublishName && found:
		return AsRefusal(fmt.Errorf("the service %q is published already", call.Service))
	case call.Action == PublishName:
		d[call.Service] = call.Port
	case !found:
		return AsRefusal(fmt.Errorf("no process of this job has published the service %q", call.Service))
	case call.Action == UnpublishName:
		delete(d, call.Service)
	}
	return &Name{Port: port}
}
