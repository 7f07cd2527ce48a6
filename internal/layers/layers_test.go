// Package layers has no code. Its tests hold the shape of the tree.
package layers

import (
	"encoding/json"
	"errors"
	"go/parser"
	"go/token"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gorun-mpi/gorun/"

type listed struct {
	ImportPath, Name, Dir string
	Imports, GoFiles      []string
}

func packages(t *testing.T) []listed {
	out, err := exec.Command("go", "list", "-json=ImportPath,Name,Dir,Imports,GoFiles", module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []listed
	for decoder := json.NewDecoder(strings.NewReader(string(out))); ; {
		var p listed
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		p.ImportPath = strings.TrimPrefix(p.ImportPath, module)
		all = append(all, p)
	}
}

func within(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

// arrows says what each tree may import besides itself and internal. The first that fits counts.
var arrows = []struct {
	tree    string
	imports []string
}{
	{"transport", nil},
	{"collectives", nil},
	{"runtime/engine", []string{"transport"}},
	{"runtime/bootstrap", nil},
	{"runtime/core", []string{"collectives", "runtime/engine", "runtime/bootstrap", "transport"}},
	{"runtime/mpi", []string{"runtime", "collectives/reduce"}},
	{"gpu", []string{"runtime", "collectives/reduce"}},
	{"bindings", []string{"runtime", "collectives/reduce"}},
	{"launcher/doctor", []string{"launcher", "runtime", "transport"}}, // it measures by being a job itself
	{"launcher", nil},
	{"internal", nil},
}

func TestImportsPointOneWay(t *testing.T) {
	for _, p := range packages(t) {
		for _, arrow := range arrows {
			if !within(p.ImportPath, arrow.tree) {
				continue
			}
			for _, imported := range p.Imports {
				if path, ours := strings.CutPrefix(imported, module); ours && !within(path, arrow.tree, "internal") && !within(path, arrow.imports...) {
					t.Errorf("%s imports %s", p.ImportPath, path)
				}
			}
			break
		}
	}
}

func TestEveryPackageThatIsNotPublicSaysSo(t *testing.T) {
	for _, p := range packages(t) {
		public := within(p.ImportPath, "runtime/mpi") || slices.Contains([]string{"gpu", "transport", "transport/transporttest"}, p.ImportPath)
		if public || p.Name == "main" || len(p.GoFiles) == 0 {
			continue
		}
		if !strings.Contains(packageDoc(t, p), "not part of the public API") {
			t.Errorf("the doc of %s does not say that it is not part of the public API", p.ImportPath)
		}
	}
}

func packageDoc(t *testing.T, p listed) string {
	var words []string
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		words = append(words, strings.Fields(file.Doc.Text())...)
	}
	return strings.Join(words, " ")
}
