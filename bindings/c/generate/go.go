package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/bindings/c/table"
)

// dispatcher returns the Go function that serves a call. It reads the frame, calls the function of
// package calls, and stores the results or raises the error. It has the call's name, which deadlock
// reports find on the stack.
func dispatcher(call table.Call) string {
	d := dispatch{call: call, comm: "nil"}
	position := 0
	for _, param := range call.Params {
		if param.Kind.Class == table.Form {
			d.args = append(d.args, fmt.Sprint(call.Large))
			continue
		}
		position++
		if !call.Unsupported || param.Kind.Family == "Comms" && !param.Indirect() {
			d.add(param, fmt.Sprintf("frame[%d]", position), fmt.Sprintf("v%d", position))
		}
	}

	fail := fmt.Sprintf("if err != nil {\nreturn calls.Raise(%q, %s, err)\n}", call.Name, d.comm)
	lines := slices.Concat([]string{"func " + call.Name + "(frame *calls.Frame) int {", "var err error"}, d.reads, []string{fail})
	if call.Unsupported {
		return strings.Join(append(lines, fmt.Sprintf("return calls.Refuse(%q, %s)\n}", call.Name, d.comm)), "\n")
	}

	function, args := "calls."+call.Func, d.args
	if call.Runner != "" {
		var runnerArgs []string
		if call.Runner == "Persist" {
			args, runnerArgs = args[:len(args)-1], args[len(args)-1:]
		}
		lines = append(lines, fmt.Sprintf("plan, err := %s(%s)", function, strings.Join(args, ", ")), fail)
		function, args = "plan."+call.Runner, runnerArgs
	}
	assign := "err ="
	if len(d.results) > 0 {
		assign = strings.Join(d.results, ", ") + ", err :="
	}
	lines = append(lines, fmt.Sprintf("%s %s(%s)", assign, function, strings.Join(args, ", ")), fail)
	return strings.Join(slices.Concat(lines, d.writes, []string{"return 0\n}"}), "\n")
}

// dispatch gathers the pieces of a dispatcher.
type dispatch struct {
	call          table.Call
	reads, writes []string // statements for before and after the call
	args, results []string
	comm          string // the variable whose error handler is in charge
}

func (d *dispatch) add(param table.Param, word, variable string) {
	family, size := "calls."+param.Kind.Family, width(d.call, param)
	if param.Kind.Family == "" {
		family = "calls.Plain"
	}
	isHandle := param.Kind.Class == table.Handle
	memory := fmt.Sprintf("%s.Array(%s, %d)", family, word, size)
	if isHandle {
		memory = fmt.Sprintf("%s.Array(%s)", family, word)
	}
	if param.Mode == table.Out || param.Mode == table.Free {
		d.reads = append(d.reads, fmt.Sprintf("calls.NotNull(&err, %s, %q)", word, param.Name))
	}

	switch {
	case param.Mode == table.Out:
		d.results = append(d.results, variable)
		if param.Kind.Class == table.Flag {
			variable = "calls.Truth(" + variable + ")"
		}
		d.writes = append(d.writes, fmt.Sprintf("%s.Set(0, %s)", memory, variable))
		return
	case param.Mode == table.Free:
		d.reads = append(d.reads, fmt.Sprintf("%s := %s.In(&err)", variable, memory))
		d.writes = append(d.writes, fmt.Sprintf("%s.Free(0, %s)", memory, variable))
	case param.Array && param.Kind.Class != table.Status:
		d.args = append(d.args, memory)
		return
	case isHandle:
		d.reads = append(d.reads, fmt.Sprintf("%s := %s.Usual(%s)\nif %[1]s == nil {\n%[1]s = %[4]s\n}",
			variable, family, word, scalar(param, family, word)))
	default:
		d.reads = append(d.reads, variable+" := "+scalar(param, family, word))
	}
	d.args = append(d.args, variable)
	if param.Kind.Family == "Comms" && d.comm == "nil" {
		d.comm = variable
	}
}

// scalar is the expression that turns a word into the argument.
func scalar(param table.Param, family, word string) string {
	switch param.Kind.Class {
	case table.Handle:
		if param.Unchecked {
			return family + ".Find(" + word + ")"
		}
		return fmt.Sprintf("%s.In(&err, %s, %t)", family, word, param.Nullable)
	case table.Size:
		return fmt.Sprintf("calls.NotNegative(&err, %s, %q)", word, param.Name)
	case table.String:
		return fmt.Sprintf("calls.StringIn(&err, %s, %q)", word, param.Name)
	case table.Flag:
		return word + " != 0"
	case table.Address:
		return "calls.Address(" + word + ")"
	case table.Text:
		return "calls.Text(" + word + ")"
	case table.Status:
		return "calls.StatusIn(" + word + ")"
	}
	if param.Kind.Family == "" {
		return word
	}
	return family + ".Standard(" + word + ")"
}
