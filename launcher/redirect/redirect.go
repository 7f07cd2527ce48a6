// Package redirect gives ranks the environment in which a program that was linked against Open MPI
// or MPICH loads gorun's C library instead. It is not part of the public API.
package redirect

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// auditor is where an installation keeps bindings/c/redirect's library, seen from the command.
const auditor = "../lib/gorun/redirect.so"

// Environment returns the variables to set for a program on this host, or why it cannot run.
func Environment(program string, environ []string) ([]string, error) {
	command, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return environment(filepath.Join(filepath.Dir(command), auditor), program, environ)
}

func environment(auditor, program string, environ []string) ([]string, error) {
	_, missing := os.Stat(auditor)
	for _, library := range librariesOf(program) {
		switch {
		case hasPrefix(library, "libmpi_mpifh", "libmpi_usempi", "libmpifort", "libmpichfort"):
			return nil, fmt.Errorf("%s uses MPI from Fortran (%s), and gorun has no Fortran bindings; "+
				"run it with the mpirun of the MPI that it was built with", program, library)
		case missing != nil && hasPrefix(library, "libmpi.so", "libmpich.so"):
			return nil, fmt.Errorf("%s needs gorun's C library in place of %s, and it is not installed here (%w); "+
				"use `make install`, to the same path on every host", program, library, missing)
		}
	}

	// Where the loader cannot step in, as with static linking, the other library would run each rank as
	// a job of its own. These values stop Open MPI and MPICH in MPI_Init, and Open MPI shows its own.
	const stop = "gorun_could_not_replace_this_MPI_library"
	variables := []string{"OMPI_MCA_pml=" + stop, "PMI_PORT=" + stop}
	if missing != nil {
		return variables, nil
	}
	return append(variables,
		prepend(environ, "LD_AUDIT", auditor),
		// With an auditor, glibc sizes thread-local storage before it has seen the program's libraries.
		prepend(environ, "GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192"),
	), nil
}

// librariesOf returns the libraries that a program names, and none if it is a script.
func librariesOf(program string) []string {
	file, err := elf.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	libraries, _ := file.ImportedLibraries()
	return libraries
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// prepend returns NAME=VALUE with an entry in front of the variable's list, if it is not there yet.
func prepend(environ []string, name, entry string) string {
	entries := []string{entry}
	for _, variable := range environ {
		if list, ok := strings.CutPrefix(variable, name+"="); ok {
			others := slices.DeleteFunc(strings.Split(list, ":"), func(other string) bool { return other == entry || other == "" })
			entries = append(entries[:1], others...)
		}
	}
	return name + "=" + strings.Join(entries, ":")
}

// RankEnvironment returns the variables by which scripts written for Open MPI learn a rank's place.
// snow's RMPISNOW picks its master by them.
func RankEnvironment(rank, size, localRank, localSize int) []string {
	return []string{
		"OMPI_COMM_WORLD_RANK=" + strconv.Itoa(rank),
		"OMPI_COMM_WORLD_SIZE=" + strconv.Itoa(size),
		"OMPI_COMM_WORLD_LOCAL_RANK=" + strconv.Itoa(localRank),
		"OMPI_COMM_WORLD_LOCAL_SIZE=" + strconv.Itoa(localSize),
	}
}
