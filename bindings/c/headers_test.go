package c

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/bindings/c/table"
)

// header is another library's word on an ABI.
type header struct {
	abi         table.ABI
	conda, file string
	library     string
	lacks       *regexp.Regexp // constants that it does not have, or exports as variables
}

var headers = map[string]header{
	"standard": {table.Standard, "mpich", "mpi_abi.h", "mpi_abi", regexp.MustCompile(`^MPIX_|^MPI_[LU]B$`)},
	"openmpi":  {table.OpenMPI, "openmpi", "mpi.h", "mpi", regexp.MustCompile(`^MPI_[LU]B$`)},
	"mpich":    {table.MPICH, "mpich", "mpi.h", "mpi", regexp.MustCompile(`^MPI_(UNWEIGHTED|WEIGHTS_EMPTY)$`)},
}

func (h header) compile(t *testing.T, text string, flags ...string) string {
	t.Helper()
	source, lib := filepath.Join(t.TempDir(), "check.c"), ctest.Conda(t, h.conda, "lib")
	if err := os.WriteFile(source, []byte("#include <"+h.file+">\n"+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return ctest.CompileWith(t, "cc", source,
		append(flags, "-I"+ctest.Conda(t, h.conda, "include"), "-L"+lib, "-Wl,-rpath,"+lib, "-l"+h.library)...)
}

func loadTable(t *testing.T) *table.Table {
	t.Helper()
	all, err := table.Load()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestConstantsMatchTheHeaders(t *testing.T) {
	forEach(t, headers, func(t *testing.T, h header) {
		var checks strings.Builder
		for _, constant := range loadTable(t).Constants {
			ours := constant.Values[h.abi]
			switch {
			case ours == "" || h.lacks.MatchString(constant.Name):
				continue
			case h.abi == table.OpenMPI && constant.ObjectSize != "":
				ours = "&ompi_" + ours
			default:
				ours = "(int)" + ours
			}
			fmt.Fprintf(&checks, "if ((long)%s != (long)%s) printf(\"%[1]s is %%#lx\\n\", (long)%[1]s);\n", constant.Name, ours)
		}
		program := h.compile(t, "#include <stdio.h>\n#if __has_include(<mpi-ext.h>) && OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"+
			"int main(void) {\n"+checks.String()+"}\n")
		if wrong := run(t, command(t, program)).ends(0).stdout; wrong != "" {
			t.Errorf("the table differs from %s, in which\n%s", h.file, wrong)
		}
	})
}

// TestPrototypesMatchTheStandard declares each call again after the reference header.
func TestPrototypesMatchTheStandard(t *testing.T) {
	t.Parallel()
	ours, err := os.ReadFile(filepath.Join(ctest.Prefix(t), "include/mpi.h"))
	if err != nil {
		t.Fatal(err)
	}
	prototypes := regexp.MustCompile(`(?m)^\w+ MPI_\w+\(.*;$`).FindAllString(string(ours), -1)
	if len(prototypes) < 500 {
		t.Fatalf("found only %d prototypes", len(prototypes))
	}
	headers["standard"].compile(t, "typedef int MPI_Fint;\n"+strings.Join(prototypes, "\n"), "-c")
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"bindings/c/abi/constants.go", "docs/compatibility.md"} {
		diff := command(t, "diff", filepath.Join(ctest.Root(), file), filepath.Join(ctest.Prefix(t), "_generated", filepath.Base(file)))
		if o := run(t, diff); o.status != 0 {
			t.Errorf("%s is stale; run `go generate ./bindings/c/abi`\n%s%s", file, o.stdout, o.stderr)
		}
	}
}
