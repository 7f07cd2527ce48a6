package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gorun-mpi/gorun/bindings/c/table"
)

// prototype declares a call, with prefix in front of its name.
func prototype(prefix string, call table.Call) string {
	var params []string
	for _, param := range call.CParams() {
		params = append(params, param.Declaration(call.Large))
	}
	return fmt.Sprintf("%s %s%s(%s)", call.Result, prefix, call.Name, cmp.Or(strings.Join(params, ", "), "void"))
}

// entryPoint defines a call in C: it lays the arguments out as words and hands them to the core.
// Types that point to something are all alike here, so one text serves the three ABIs.
func entryPoint(number int, call table.Call) string {
	var params, outSizes []string
	words := []string{fmt.Sprint(number)}
	for i, param := range call.CParams() {
		cType := "word"
		if element := param.Element(call.Large); !param.Indirect() && element == "int" {
			cType = "int"
		} else if !param.Indirect() && param.Kind.Class == table.Handle {
			cType = "handle"
		}
		params = append(params, fmt.Sprintf("%s a%d", cType, i+1))
		words = append(words, fmt.Sprintf("a%d", i+1))
		if param.Mode == table.Out {
			outSizes = append(outSizes, fmt.Sprint(width(call, param)))
		}
	}
	body := fmt.Sprintf("return enter(%q, %t, frame);", call.Name, call.Anytime)
	if call.Cached {
		body = fmt.Sprintf("static _Thread_local struct memo memos[MEMOS];\n  return recall(%q, frame, memos, %d, (const int[]){%s});",
			call.Name, len(outSizes), strings.Join(outSizes, ", "))
	}
	return fmt.Sprintf("EXPORT int P%s(%s) {\n  word frame[] = {%s};\n  %s\n}\nPROFILED(%[1]s);\n",
		call.Name, cmp.Or(strings.Join(params, ", "), "void"), strings.Join(words, ", "), body)
}

// width is the size in bytes of a number of the parameter's type.
func width(call table.Call, param table.Param) int {
	if param.Element(call.Large) == "int" {
		return 4
	}
	return 8
}

// entry is a constant as one ABI has it.
type entry struct {
	table.Constant
	Native string // a C expression
	Object string // the object that the handle points to, if there is one
}

// column returns the constants of one ABI.
func column(t *table.Table, abi table.ABI) []entry {
	var entries []entry
	for _, constant := range t.Constants {
		e := entry{Constant: constant, Native: constant.Values[abi]}
		switch {
		case e.Native == "":
			continue
		case constant.ObjectSize != "" && abi == table.OpenMPI:
			e.Object = "ompi_" + e.Native
			e.Native = "(word)&" + e.Object
		default:
			e.Native = "(int)" + e.Native
		}
		entries = append(entries, e)
	}
	return entries
}

// names lists a chapter's supported or unsupported calls, marking those that have a _c form.
func names(chapter table.Chapter, unsupported bool) string {
	var list []string
	for _, call := range chapter.Calls {
		if call.Unsupported != unsupported {
			continue
		}
		name := "`" + strings.TrimPrefix(call.Name, "MPI_") + "`"
		if small := slices.Index(list, strings.Replace(name, "_c`", "`", 1)); small >= 0 {
			list[small] += "†"
		} else {
			list = append(list, name)
		}
	}
	return strings.Join(list, ", ")
}
