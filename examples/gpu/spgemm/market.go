package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func readFile(path string) (matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return matrix{}, err
	}
	defer file.Close()
	return readMarket(path, file)
}

// readMarket reads a real matrix in Matrix Market's coordinate or array format.
func readMarket(name string, input io.Reader) (matrix, error) {
	r := marketReader{lines: bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))}
	r.lines.Buffer(nil, maxLine)
	err := r.read()
	switch failed := r.lines.Err(); {
	case errors.Is(failed, bufio.ErrTooLong):
		return matrix{}, fmt.Errorf("%s:%d: the line is longer than %d bytes", name, r.line+1, maxLine)
	case failed != nil:
		return matrix{}, fmt.Errorf("%s: %w", name, failed)
	case err != nil:
		return matrix{}, fmt.Errorf("%s:%d: %w", name, max(r.line, 1), err)
	}
	return assemble(r.height, r.width, r.entries), nil
}

const (
	maxLine     = 1 << 20
	plainBanner = "%%MatrixMarket matrix coordinate real general"
)

type marketReader struct {
	lines *bufio.Scanner
	line  int

	dense, pattern bool
	mirror         float64 // the factor of an entry's image across the diagonal; 0 if it has none
	height, width  int

	entries      []entry
	above, below bool // the sides of the diagonal that have had an entry
}

func (r *marketReader) read() error {
	if err := r.readBanner(); err != nil {
		return err
	}
	count, err := r.readSize()
	if err != nil {
		return err
	}
	row, column := r.firstRow(0), 0 // the array format's next place
	for i := range count {
		fields := r.next("%")
		if fields == nil {
			return fmt.Errorf("the file ends after %d of its %d entries", i, count)
		}
		if !r.dense {
			err = r.addCoordinate(fields)
		} else if err = r.add(row, column, fields); row+1 < r.height {
			row++
		} else {
			column++
			row = r.firstRow(column)
		}
		if err != nil {
			return err
		}
	}
	if r.next("%") != nil {
		return fmt.Errorf("there are more than the %d entries that the size line gives", count)
	}
	return nil
}

// next returns the fields of the next line that has any before a comment, or nil at the end.
func (r *marketReader) next(comment string) []string {
	for r.lines.Scan() {
		r.line++
		text, _, _ := strings.Cut(r.lines.Text(), comment)
		if fields := strings.Fields(strings.ToLower(text)); len(fields) > 0 {
			return fields
		}
	}
	return nil
}

func (r *marketReader) readBanner() error {
	banner := r.next("\n")
	if banner == nil {
		return errors.New("the file is empty")
	}
	if len(banner) != 5 || strings.TrimLeft(banner[0], "%") != "matrixmarket" || banner[1] != "matrix" {
		return fmt.Errorf("the file must start with a line like `%s`, not %.80q; unpack it if it is compressed", plainBanner, r.lines.Text())
	}
	for i, known := range [][]string{
		{"coordinate", "array"}, {"real", "double", "integer", "pattern"}, {"general", "symmetric", "skew-symmetric"},
	} {
		if !slices.Contains(known, banner[2+i]) {
			return fmt.Errorf("the first line has %q where it needs one of %s", banner[2+i], strings.Join(known, ", "))
		}
	}
	r.dense, r.pattern = banner[2] == "array", banner[3] == "pattern"
	r.mirror = map[string]float64{"symmetric": 1, "skew-symmetric": -1}[banner[4]]
	return nil
}

// readSize returns the number of entries that follow.
func (r *marketReader) readSize() (count int, err error) {
	fields := r.next("%")
	if r.dense && len(fields) != 2 || !r.dense && len(fields) != 3 {
		return 0, fmt.Errorf("%q is not the size: rows, columns and, in the coordinate format, entries", strings.Join(fields, " "))
	}
	if r.height, err = wholeNumber("the number of rows", fields[0], 0, maxSide); err != nil {
		return 0, err
	}
	if r.width, err = wholeNumber("the number of columns", fields[1], 0, maxSide); err != nil {
		return 0, err
	}
	switch {
	case r.mirror != 0 && r.height != r.width:
		return 0, fmt.Errorf("a symmetric matrix cannot be %d x %d", r.height, r.width)
	case !r.dense:
		return wholeNumber("the number of entries", fields[2], 0, maxEntries)
	case r.mirror != 0: // a triangle, with or without the diagonal
		return r.height * (r.height + int(r.mirror)) / 2, nil
	}
	return r.height * r.width, nil
}

// firstRow is where a column starts in the array format.
func (r *marketReader) firstRow(column int) int {
	switch r.mirror {
	case 1:
		return column
	case -1:
		return column + 1
	}
	return 0
}

func (r *marketReader) addCoordinate(fields []string) error {
	if len(fields) < 2 {
		return fmt.Errorf("%q is not a row and a column with spaces between", fields[0])
	}
	row, err := wholeNumber("the row", fields[0], 1, r.height)
	if err != nil {
		return err
	}
	column, err := wholeNumber("the column", fields[1], 1, r.width)
	if err != nil {
		return err
	}
	return r.add(row-1, column-1, fields[2:])
}

func (r *marketReader) add(row, column int, fields []string) error {
	value, err := r.value(fields)
	if err != nil || r.dense && value == 0 {
		return err
	}
	r.entries = append(r.entries, entry{int32(row), int32(column), value})
	r.above, r.below = r.above || row < column, r.below || row > column
	switch {
	case r.mirror != 0 && r.above && r.below:
		return errors.New("a symmetric file lists one triangle, and this has both; if it is the whole matrix, write `general` in the first line")
	case r.mirror < 0 && row == column && value != 0:
		return errors.New("a skew-symmetric matrix has only zeros on its diagonal")
	case r.mirror != 0 && row != column:
		r.entries = append(r.entries, entry{int32(column), int32(row), r.mirror * value})
	}
	return nil
}

func (r *marketReader) value(fields []string) (float64, error) {
	switch {
	case r.pattern && len(fields) == 0:
		return 1, nil
	case r.pattern:
		return 0, errors.New("a pattern has no values; write `real` in the first line")
	case len(fields) != 1:
		return 0, fmt.Errorf("the entry has %d values where it needs one", len(fields))
	}
	value, err := strconv.ParseFloat(strings.Replace(fields[0], "d", "e", 1), 64) // Fortran writes 1.5D+03
	if err != nil {
		return 0, fmt.Errorf("the value %q is not a double written like -1234.5 or 1.5e3", fields[0])
	}
	return value, nil
}

func wholeNumber(what, text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s, %q, is not a whole number from %d to %d", what, text, least, most)
	}
	return n, nil
}

func writeMarket(output io.Writer, m matrix) error {
	w := bufio.NewWriter(output)
	fmt.Fprintf(w, "%s\n%d %d %d\n", plainBanner, m.height(), m.width, len(m.values))
	for row := range m.height() {
		for i := m.starts[row]; i < m.starts[row+1]; i++ {
			fmt.Fprintln(w, row+1, m.columns[i]+1, m.values[i])
		}
	}
	return w.Flush()
}
