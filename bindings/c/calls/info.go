package calls

import (
	"os"
	"strconv"
	"strings"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/core/info"
)

// Info is an MPI_Info.
type Info struct {
	handle
	hints *info.Info
}

// environment is MPI_INFO_ENV, and commandLine the part of it that is known before MPI_Init.
var environment, commandLine *Info

func predefineInfos() {
	Infos.open("Info", "MPI_INFO_NULL")
	environment = Infos.predefine(abi.InfoEnv, &Info{hints: &info.Info{}})
	if len(os.Args) > 0 {
		environment.hints.Set("command", os.Args[0])
	}
	if len(os.Args) > 1 {
		environment.hints.Set("argv", strings.Join(os.Args[1:], " "))
	}
	if dir, err := os.Getwd(); err == nil {
		environment.hints.Set("wdir", dir)
	}
	commandLine, _ = InfoDup(environment)
}

// describeJob fills in the predefined hints and attributes that depend on the job.
func describeJob() {
	environment.hints.Set("maxprocs", strconv.Itoa(rt.Info().Size))
	environment.hints.Set("host", rt.Info().HostName)
	jobAttributes.universe, jobAttributes.program = max(rt.Info().Universe, rt.Info().Size), rt.Info().Program
}

// core returns the hints, which for MPI_INFO_NULL are nil and can still be read.
func (i *Info) core() *info.Info {
	if i == nil {
		return nil
	}
	return i.hints
}

func checkKey(key string) error {
	if limit := native("MPI_MAX_INFO_KEY"); key == "" || len(key) > limit {
		return fail(abi.ErrInfoKey, "a key has 1 to %d characters, and this one has %d", limit, len(key))
	}
	return nil
}

// InfoCreate returns an object without keys.
func InfoCreate() (*Info, error) { return &Info{hints: &info.Info{}}, nil }

// InfoCreateEnv describes how the process was started, in the same way at any time.
func InfoCreateEnv(int, Address) (*Info, error) { return InfoDup(commandLine) }

// InfoDup returns a copy.
func InfoDup(i *Info) (*Info, error) { return &Info{hints: i.hints.Clone()}, nil }

// InfoFree only checks.
func InfoFree(i *Info) error {
	if i.predefined() {
		return fail(abi.ErrInfo, "MPI_INFO_ENV cannot be freed")
	}
	return nil
}

// InfoSet adds a key or replaces its value.
func InfoSet(i *Info, key, value string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if limit := native("MPI_MAX_INFO_VAL"); len(value) > limit {
		return fail(abi.ErrInfoValue, "a value has at most %d characters, and this one has %d", limit, len(value))
	}
	i.hints.Set(key, value)
	return nil
}

// InfoDelete removes a key.
func InfoDelete(i *Info, key string) error {
	if err := checkKey(key); err != nil || i.hints.Delete(key) {
		return err
	}
	return fail(abi.ErrInfoNokey, "there is no key %q", key)
}

// InfoGet returns up to length characters of a key's value.
func InfoGet(i *Info, key string, length int, text Text) (bool, error) {
	if length < 0 || text == 0 {
		return false, fail(abi.ErrArg, "the length is negative or the value is NULL")
	}
	value, found := i.hints.Get(key)
	if found {
		text.put(value, length+1)
	}
	return found, checkKey(key)
}

// InfoGetString returns what fits of a key's value, and the room that all of it needs.
func InfoGetString(i *Info, key string, capacity Ints, text Text) (bool, error) {
	if capacity.Address == 0 || capacity.At(0) < 0 {
		return false, fail(abi.ErrArg, "the length is NULL or negative")
	}
	value, found := i.hints.Get(key)
	if found {
		text.put(value, capacity.At(0))
		capacity.Set(0, len(value)+1)
	}
	return found, checkKey(key)
}

// InfoGetValuelen returns the length of a key's value.
func InfoGetValuelen(i *Info, key string, length Ints) (bool, error) {
	if value, found := i.hints.Get(key); found {
		return true, length.Fill([]int{len(value)})
	}
	return false, checkKey(key)
}

// InfoGetNkeys counts the keys.
func InfoGetNkeys(i *Info) (int, error) { return i.hints.Len(), nil }

// InfoGetNthkey returns a key by its place.
func InfoGetNthkey(i *Info, n int, text Text) error {
	key, found := i.hints.Key(n)
	if !found {
		return fail(abi.ErrArg, "there is no key %d among %d", n, i.hints.Len())
	}
	text.put(key, len(key)+1)
	return nil
}
