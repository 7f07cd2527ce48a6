package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Call is one C function.
type Call struct {
	Name   string
	Func   string // the function of package calls that does the work
	Params []Param
	Result string // the C type that it returns

	Large       bool // this is the _c form, whose counts are MPI_Count
	Anytime     bool // it is legal before MPI_Init and after MPI_Finalize
	Cached      bool // C remembers the answer for a handle
	Local       bool // shim/local.c implements it
	Unsupported bool // it exists only so that programs load

	// Runner is the method of calls.Collective that takes what Func returns; empty for other calls.
	Runner string
}

var rowPattern = regexp.MustCompile(`^(?:(\w+) +)?(\w+)\((.*)\)([^()]*)$`)

// add takes one row, which may stand for as many as six calls.
func (c *Chapter) add(row string) error {
	parts := rowPattern.FindStringSubmatch(row)
	if parts == nil {
		return fmt.Errorf("%q is not NAME(PARAMETERS) FLAGS", row)
	}
	call := Call{Name: prefixed(parts[2]), Result: "int"}
	call.Func = goName(call.Name)
	if parts[1] != "" {
		call.Result = parts[1]
	}
	for text := range strings.FieldsFuncSeq(parts[3], func(r rune) bool { return r == ',' }) {
		param, err := parseParam(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		call.Params = append(call.Params, param)
	}

	hasLarge := slices.ContainsFunc(call.Params, func(p Param) bool { return p.Kind.Small != p.Kind.Large })
	for _, flag := range strings.Fields(parts[4]) {
		switch flag {
		case "anytime":
			call.Anytime = true
		case "cached":
			call.Cached = true
		case "local":
			call.Local = true
		case "narrow":
			hasLarge = false
		case "unsupported":
			call.Unsupported, call.Anytime, hasLarge = true, true, false
		case "collective":
			call.Runner = "Run"
		default:
			name, ok := strings.CutPrefix(flag, "=")
			if !ok {
				return fmt.Errorf("unknown flag %q", flag)
			}
			call.Func = name
		}
	}

	for _, form := range call.forms() {
		c.Calls = append(c.Calls, form)
		if hasLarge {
			form.Name, form.Large = form.Name+"_c", true
			c.Calls = append(c.Calls, form)
		}
	}
	return nil
}

// forms adds a collective's non-blocking and persistent forms to the blocking one.
func (c Call) forms() []Call {
	if c.Runner == "" {
		return []Call{c}
	}
	info := Param{Name: "info", Kind: kinds["info"], Nullable: true}
	request := Param{Name: "request", Kind: kinds["request"], Mode: Out}
	started, persistent := c, c
	started.Name, started.Runner = "MPI_I"+strings.ToLower(strings.TrimPrefix(c.Name, "MPI_")), "Start"
	started.Params = append(slices.Clip(c.Params), request)
	persistent.Name, persistent.Runner = c.Name+"_init", "Persist"
	persistent.Params = append(slices.Clip(c.Params), info, request)
	return []Call{c, started, persistent}
}

// CParams returns the parameters that C passes, in order.
func (c Call) CParams() []Param {
	return slices.DeleteFunc(slices.Clone(c.Params), func(p Param) bool { return p.Kind.Class == Form })
}
