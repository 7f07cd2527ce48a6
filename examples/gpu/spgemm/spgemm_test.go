package main

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gorun-mpi/gorun/gpu"
	"github.com/gorun-mpi/gorun/internal/testenv"
	"github.com/gorun-mpi/gorun/runtime/mpi"
	"github.com/gorun-mpi/gorun/runtime/mpi/mpitest"
)

const (
	banner  = "%%MatrixMarket matrix "
	general = banner + "coordinate real general\n2 2 3\n1 1 1.5\n2 1 -2\n1 2 -2\n"
)

func (m matrix) dense() []float64 {
	all := make([]float64, m.height()*m.width)
	for row := range m.height() {
		for i := m.starts[row]; i < m.starts[row+1]; i++ {
			all[row*m.width+int(m.columns[i])] = m.values[i]
		}
	}
	return all
}

func TestReadingEachForm(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(general)
	same, skew := []float64{1.5, -2, -2, 0}, []float64{0, -3, 3, 0}
	for text, want := range map[string][]float64{
		general: same, utf16: same, "\uFEFF" + general: same, strings.ToUpper(general): same,
		strings.TrimSpace(strings.ReplaceAll(general, "\n", " \r\n\r\n% note\r\n")) + "\n": same,
		banner + "coordinate real general\n2 2 4\n1\t1\t1\n2 1 -2\n1 2 -.2D+01\n1 1 0.5":   same,
		banner + "coordinate real symmetric\n2 2 2\n1 1 1.5\n2 1 -2\n":                     same,
		banner + "array real symmetric\n2 2\n1.5\n-2\n0\n":                                 same,
		banner + "coordinate integer skew-symmetric\n2 2 1\n2 1 3\n":                       skew,
		banner + "array integer skew-symmetric\n2 2\n3\n":                                  skew,
		banner + "array real general\n2 3\n1\n2\n3\n4\n5\n6\n":                             {1, 3, 5, 2, 4, 6},
		banner + "coordinate pattern general\n1 2 1\n1 2\n":                                {0, 1},
	} {
		if m, err := readMarket("a.mtx", strings.NewReader(text)); err != nil || !slices.Equal(m.dense(), want) {
			t.Errorf("%q gave %v, %v", text, m, err)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "a.mtx:1: the file is empty",
		strings.ReplaceAll(general, "\n", "\r"): `general\r2 2 3`,
		"2 2 0\n":                               "a.mtx:1: the file must start with",
		banner + "coordinate complex general\n": `"complex"`,
		strings.Replace(general, "1.5", "1,5", 1):              `a.mtx:3: the value "1,5"`,
		strings.Replace(general, "2 1", "0 1", 1):              `a.mtx:4: the row, "0", is not a whole number from 1 to 2`,
		strings.Replace(general, " 3", " 4", 1):                "ends after 3 of its 4 entries",
		general + "2 2 1\n":                                    "a.mtx:6: there are more than the 3",
		strings.Replace(general, "general", "symmetric", 1):    "this has both",
		strings.Replace(general, "2 2 3", "9999999999 2 3", 1): "the number of rows",
		general + strings.Repeat("x", maxLine+1):               "a.mtx:6: the line is longer",
	} {
		if _, err := readMarket("a.mtx", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzReadMarket(f *testing.F) {
	f.Add(general)
	f.Add(banner + "array real symmetric\n2 2\n1.5\n-2\n0\n")
	f.Add(banner + "coordinate pattern skew-symmetric\n3 3 1\n3 1\n")
	huge := regexp.MustCompile(`\d{6}`) // valid, but slow
	f.Fuzz(func(t *testing.T, text string) {
		if huge.MatchString(text) {
			return
		}
		m, err := readMarket("fuzz", strings.NewReader(text))
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := writeMarket(&written, m); err != nil {
			t.Fatal(err)
		}
		if again, err := readMarket("again", &written); err != nil || !again.equal(m) {
			t.Errorf("%v came back as %v, %v", m, again, err)
		}
	})
}

// pairs are factors from empty to full.
func pairs() [][2]matrix {
	found := [][2]matrix{{generate(0, 1, 1), generate(0, 1, 2)}, {generate(40, 0.2, 1).share(1, 3), generate(40, 0.2, 2)}}
	for _, density := range []float64{1e-9, 0.02, 0.3, 1} {
		found = append(found, [2]matrix{generate(67, density, 1), generate(67, density, 2)})
	}
	return found
}

func TestTheCPUAgreesWithTheDenseProduct(t *testing.T) {
	for _, pair := range pairs() {
		a, b, n := pair[0].dense(), pair[1].dense(), pair[1].width
		want := make([]float64, len(a))
		for i := range want {
			for k := range n {
				want[i] += float64(a[i/n*n+k] * b[k*n+i%n])
			}
		}
		if !slices.Equal(multiplyOnCPU(pair[0], pair[1]).dense(), want) {
			t.Errorf("wrong product of %v and %v", pair[0].shape(), pair[1].shape())
		}
	}
}

func TestTheDeviceAgreesWithTheCPU(t *testing.T) {
	var device *gpu.Device
	var err error
	mpitest.Run(t, 1, func(ctx context.Context, c *mpi.Comm) error {
		device, err = gpu.Open(ctx, c)
		return nil
	})
	if errors.Is(err, gpu.ErrNoLoader) || errors.Is(err, gpu.ErrNoVendor) {
		testenv.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	kernel, err := buildKernel(device)
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range pairs() {
		if got, err := multiplyOnDevice(device, kernel, pair[0], pair[1]); err != nil || !got.equal(multiplyOnCPU(pair[0], pair[1])) {
			t.Errorf("wrong product of %v and %v: %v", pair[0].shape(), pair[1].shape(), err)
		}
	}
}
