package devices

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/gorun-mpi/gorun/internal/environ"
)

// vendor is a driver that the loader will load.
type vendor struct {
	source  string // the vendor file or the variable that names it
	library string
	err     error // why the file could not be read
}

// vendors lists the drivers, and says where it looked for them. It follows both common loaders:
// ocl-icd, whose OCL_ICD_VENDORS is a folder, a vendor file or a library, and that of Khronos,
// which adds the libraries in OCL_ICD_FILENAMES.
func vendors(env []string) (found []vendor, where string) {
	folder := cmp.Or(environ.Get(env, "OPENCL_VENDOR_PATH"), "/etc/OpenCL/vendors")
	where = cmp.Or(environ.Get(env, "OCL_ICD_VENDORS"), folder)
	entries, notFolder := os.ReadDir(where)
	switch {
	case notFolder == nil:
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".icd" {
				found = append(found, readVendor(filepath.Join(where, entry.Name())))
			}
		}
	case filepath.Ext(where) == ".icd":
		file := readVendor(filepath.Join(folder, where))
		if file.err != nil {
			file = readVendor(where)
		}
		found = append(found, file)
	case strings.Contains(filepath.Base(where), ".so"):
		return []vendor{{source: "OCL_ICD_VENDORS", library: where}}, where
	}
	for _, library := range filepath.SplitList(environ.Get(env, "OCL_ICD_FILENAMES")) {
		found = append(found, vendor{source: "OCL_ICD_FILENAMES", library: library})
	}
	return found, where
}

func readVendor(path string) vendor {
	text, err := os.ReadFile(path)
	library, _, _ := strings.Cut(string(text), "\n")
	return vendor{source: path, library: library, err: err}
}

// alone returns the variables under which either loader loads this driver and no other.
func (v vendor) alone() []string {
	return []string{"OCL_ICD_VENDORS=" + v.library, "OCL_ICD_FILENAMES=" + v.library}
}
