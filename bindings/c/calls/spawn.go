package calls

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gorun-mpi/gorun/bindings/c/abi"
	"github.com/gorun-mpi/gorun/runtime/bootstrap"
)

// parent leads to whoever spawned this world, until it is freed.
var parent atomic.Pointer[Comm]

func openParent() error {
	inter, err := rt.Parent()
	if inter != nil {
		parent.Store(&Comm{core: inter, name: "MPI_COMM_PARENT"})
	}
	return err
}

// CommGetParent returns the intercommunicator to whoever spawned this world, or MPI_COMM_NULL.
func CommGetParent() (*Comm, error) { return parent.Load(), nil }

// CommSpawn starts ranks of a program as a new world.
func CommSpawn(command, argv Address, ranks int, hints *Info, root int, c *Comm, codes Ints) (*Comm, error) {
	return c.spawn(root, codes, func() ([]bootstrap.SpawnProgram, error) {
		program, err := spawnProgram(command, argv, ranks, hints)
		return []bootstrap.SpawnProgram{program}, err
	})
}

// CommSpawnMultiple is CommSpawn with several programs in the one world.
func CommSpawnMultiple(n int, commands, argvs Address, ranks Ints, infos InfoArray, root int, c *Comm, codes Ints) (*Comm, error) {
	return c.spawn(root, codes, func() ([]bootstrap.SpawnProgram, error) {
		hints, err := infos.Slice(n, true)
		sizes := ranks.read(&err, n)
		if err = errors.Join(err, checkArray(commands, n)); err != nil {
			return nil, err
		}
		programs := make([]bootstrap.SpawnProgram, n)
		for i := 0; i < n && err == nil; i++ {
			var argv Address
			if argvs != 0 {
				argv = argvs.word(i)
			}
			programs[i], err = spawnProgram(commands.word(i), argv, sizes[i], hints[i])
		}
		return programs, err
	})
}

// spawn starts all the ranks or none. After a failure only the root knows how many codes there are.
func (c *Comm) spawn(root int, codes Ints, describe func() ([]bootstrap.SpawnProgram, error)) (*Comm, error) {
	if err := c.checkMeeting(root); err != nil {
		return nil, err
	}
	ranks, code := 0, abi.ErrSpawn
	children, err := c.offspring(c.core.Spawn(host, root, func() ([]bootstrap.SpawnProgram, error) {
		programs, err := describe()
		for _, program := range programs {
			ranks += max(program.Ranks, 0)
		}
		library.RefreshEnvironment()
		library.FlushOutput()
		return programs, err
	}))
	if err == nil {
		ranks, code = children.core.RemoteSize(), abi.Success
	}
	if codes.Address != 0 {
		_ = codes.Fill(slices.Repeat([]int{code}, ranks)) // it fails only for NULL
	}
	return children, err
}

// spawnProgram reads one program's arguments, and the hints wdir, host, path and env.
func spawnProgram(command, argv Address, ranks int, info *Info) (program bootstrap.SpawnProgram, err error) {
	hint := func(key string) string {
		value, _ := info.core().Get(key)
		return value
	}
	program = bootstrap.SpawnProgram{
		Args:  []string{findIn(hint("path"), StringIn(&err, int(command), "command"))},
		Ranks: ranks, Dir: hint("wdir"), Host: hint("host"),
		Env: strings.FieldsFunc(hint("env"), func(r rune) bool { return r == '\n' }),
	}
	for i := 0; argv != 0 && argv.word(i) != 0; i++ {
		program.Args = append(program.Args, argv.word(i).text())
	}
	return program, err
}

// findIn returns where a command is in a list of folders, or else leaves the search to the launcher.
func findIn(path, command string) string {
	for _, folder := range filepath.SplitList(path) {
		if file, err := filepath.Abs(filepath.Join(folder, command)); err == nil && !filepath.IsAbs(command) {
			if _, err := os.Stat(file); err == nil {
				return file
			}
		}
	}
	return command
}

// checkMeeting returns an error unless c can meet another group through that root.
func (c *Comm) checkMeeting(root int) error {
	if c.isInter() {
		return errInter
	}
	_, _, err := c.roles(root)
	return err
}

// CommDisconnect is CommFree, once all ranks of both groups have called it.
func CommDisconnect(c *Comm) error {
	if err := c.retire(); err != nil {
		return err
	}
	return errors.Join(c.core.Part(host), c.drop())
}
