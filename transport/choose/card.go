package choose

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gorun-mpi/gorun/transport"
)

// Verdict says how opening one transport went. A card is a list of them.
type Verdict struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // it leaves the field names out of cards

	Name       string
	Preference int
	Network    bool
	Address    string // any bytes; unlike a slice, the decoder grows it only as they come
	Detail     string // what it runs over, if it works
	Reason     string // why it does not work; empty if it does
	Remedy     string `msgpack:"-"`
}

// Works reports whether the transport opened.
func (v Verdict) Works() bool { return v.Reason == "" }

func judge(driver transport.Driver, endpoint transport.Endpoint, err error) Verdict {
	v := Verdict{Name: driver.Name, Preference: driver.Preference, Network: driver.Network}
	if err != nil {
		v.Reason = err.Error()
		if unavailable, ok := errors.AsType[*transport.Unavailable](err); ok {
			v.Remedy = unavailable.Remedy
		}
		return v
	}
	v.Address = string(endpoint.Address())
	if describer, ok := endpoint.(transport.Describer); ok {
		v.Detail = describer.Describe()
	}
	return v
}

// Probe opens and closes each transport between processes, and says how that went, best first.
func Probe(config transport.Config) []Verdict {
	var verdicts []Verdict
	for _, driver := range transport.Drivers() {
		if driver.Name == inproc {
			continue
		}
		endpoint, err := driver.Open(config, nil) // only Poll calls a Sink
		verdicts = append(verdicts, judge(driver, endpoint, err))
		if err == nil {
			_ = endpoint.Close() // it has carried nothing that could be lost
		}
	}
	return verdicts
}

func encodeCard(verdicts []Verdict) []byte {
	card, _ := msgpack.Marshal(verdicts) // strings and numbers always encode
	return card
}

func decodeCard(card []byte) ([]Verdict, error) {
	// Given a slice, the decoder would allocate whatever length the card claims.
	var verdicts []Verdict
	decoder := msgpack.NewDecoder(bytes.NewReader(card))
	count, err := decoder.DecodeArrayLen()
	for i := 0; i < count && err == nil; i++ {
		verdicts = append(verdicts, Verdict{})
		err = decoder.Decode(&verdicts[i])
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the peer's addresses; is it another version of gorun? (%w)", err)
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return b.Preference - a.Preference })
	return verdicts, nil
}

// find returns the verdict on a transport, which is a failure if it was never tried.
func find(verdicts []Verdict, name string) Verdict {
	if i := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Name == name }); i >= 0 {
		return verdicts[i]
	}
	return Verdict{Name: name, Reason: "it is not in use"}
}
