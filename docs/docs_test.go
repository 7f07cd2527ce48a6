// Package docs tests the manual. A block marked sh is run, in a folder that looks like the checkout.
// A block that starts with a comment holding only a file name is first saved there under that name.
package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/bindings/c/ctest"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

var (
	block    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^(?://|#|/\*) (\S+\.\w+)(?: \*/)?\n`)
	link     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

// needs says which commands must be there for a page whose own commands mention a word.
var needs = map[string]string{
	"venv": "/usr/bin/python3 -c 'import ensurepip, msgpack, numpy, wheel'", "mpi4py": "/usr/bin/python3 -c 'import mpi4py'",
	"Rscript": "Rscript --version", "cmake": "cmake --version", "pkg-config": "pkg-config --version", "dpkg": "dpkg --version",
	"fabric": "/sbin/ldconfig -p | grep libfabric", "/gpu/": "ls /etc/OpenCL/vendors/*", "openmpi": "mpicc.openmpi --version",
}

// prelude keeps a page from running the tests within the tests, or rebuilding what other tests are using.
const prelude = `set -euo pipefail
go() { [ "$*" = "test ./..." ] || command go "$@"; }
make() { command make -o all -C "$checkout" DIST="$PWD/dist" "$@"; }
`

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	top, _ := filepath.Glob("../*.md")
	manual, _ := filepath.Glob("*.md")
	for _, path := range append(top, manual...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			check(t, path, string(text))
		})
	}
}

func TestCommandsAndProgramsWork(t *testing.T) {
	prefix := ctest.Prefix(t)
	eachPage(t, func(t *testing.T, _, text string) {
		folder, script := mirror(t, prefix), ""
		for _, b := range block.FindAllStringSubmatch(text, -1) {
			switch language, name := b[1], fileName.FindStringSubmatch(b[2]); {
			case language == "sh":
				script += b[2]
			case name != nil:
				if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(b[2]), 0o644); err != nil {
					t.Fatal(err)
				}
				if strings.Count(text, name[1]) < 2 {
					t.Errorf("nothing uses %s", name[1])
				}
			case language != "text":
				t.Errorf("this block has no file name, so it cannot be run:\n%s", b[2])
			}
		}
		for word, probe := range needs {
			if strings.Contains(script, word) && exec.Command("sh", "-c", probe).Run() != nil {
				testenv.Missing(t, "this fails here: "+probe)
			}
		}
		cmd := exec.CommandContext(t.Context(), "bash", "-xc", prelude+script)
		cmd.Dir = folder
		cmd.Env = append(cmd.Environ(), "PATH="+prefix+"/bin:"+os.Getenv("PATH"), "checkout="+ctest.Root(),
			"GORUN_PREFIX="+prefix, "HOME="+folder, "TMPDIR="+t.TempDir())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	})
}

// mirror returns a folder with links to the checkout's sources. It lies inside the module, so that
// a page's programs can import gorun and what is already compiled is used.
func mirror(t *testing.T, prefix string) string {
	folder, err := os.MkdirTemp(prefix, "_page")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	cmd := exec.Command("sh", "-ec", `mkdir build .config; ln -s "$2/bin" "$2/include" "$2/lib" build
		ln -s "$1/bench" "$1/docs" "$1/examples" "$1/launcher" "$1/LICENSE" "$1"/*.md .
		mkdir bindings; cp -R "$1/bindings/python" "$1/bindings/r" bindings
		mkdir .config/go; go env | grep -E '^(GOCACHE|GOMODCACHE|GOPROXY)=' | tr -d "'" >.config/go/env`, "sh", ctest.Root(), prefix)
	cmd.Dir = folder
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return folder
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, l := range link.FindAllStringSubmatch(block.ReplaceAllString(text, ""), -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !hasAnchor(target, l[2]) {
				t.Errorf("a link leads nowhere: %s", l[0])
			}
		}
	})
}

func hasAnchor(path, anchor string) bool {
	text, _ := os.ReadFile(path)
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, h := range heading.FindAllStringSubmatch(string(text), -1) {
		if strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
