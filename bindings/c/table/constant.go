package table

import (
	"errors"
	"strings"
)

// ABI is one of the binary interfaces, and a column of the constants.
type ABI int

// The ABIs.
const (
	Standard ABI = iota
	OpenMPI
	MPICH
)

// Constant is a predefined handle or value.
type Constant struct {
	Name       string
	Family     string
	CType      string    // empty for an int
	ObjectSize string    // of the object behind Open MPI's handle; empty unless this is a handle
	Values     [3]string // by ABI; empty where the ABI lacks it
}

// GoName is the constant's name in package abi.
func (c Constant) GoName() string { return goName(c.Name) }

// Standard reports whether the standard ABI has the constant.
func (c Constant) Standard() bool { return !strings.HasPrefix(c.Values[Standard], "(") }

// constantParser returns a function that takes the rows of one file in turn.
func (t *Table) constantParser() func(row string) error {
	var section Constant
	return func(row string) error {
		fields := strings.Fields(row)
		if strings.HasPrefix(row, "[") {
			fields = append(fields, "", "")
			section = Constant{Family: strings.Trim(fields[0], "[]"), CType: fields[1], ObjectSize: fields[2]}
			return nil
		}
		if len(fields) != 1+len(section.Values) || section.Family == "" {
			return errors.New("a constant is a name and three values, under a [Family] line")
		}
		constant := section
		constant.Name = prefixed(fields[0])
		for i, value := range fields[1:] {
			if value != "-" {
				constant.Values[i] = value
			}
		}
		t.Constants = append(t.Constants, constant)
		return nil
	}
}
