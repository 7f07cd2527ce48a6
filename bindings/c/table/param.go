package table

import (
	"fmt"
	"regexp"
	"strings"
)

// Class says how the Go side receives a kind of parameter.
type Class int

// The classes.
const (
	Number  Class = iota // an int, translated if its kind has a Family
	Size                 // a Number that must not be negative
	Flag                 // a bool
	Handle               // a pointer to an object
	Address              // a calls.Address
	String               // a string
	Text                 // a calls.Text, for the call to fill
	Status               // a calls.Status
	Form                 // nothing in C; a bool that is true in the _c form
)

// Kind is a type of parameter.
type Kind struct {
	Class        Class
	Small, Large string // the C type in the plain form and in the _c form
	Family       string // of constants or handles, as package calls names it
}

func same(class Class, cType, family string) Kind { return Kind{class, cType, cType, family} }

var kinds = map[string]Kind{
	"int":    same(Number, "int", ""),
	"aint":   same(Number, "MPI_Aint", ""),
	"offset": same(Number, "MPI_Offset", ""),
	"large":  same(Number, "MPI_Count", ""),
	"count":  {Size, "int", "MPI_Count", ""},
	"index":  {Number, "int", "MPI_Count", ""},
	"displ":  {Number, "int", "MPI_Aint", ""},
	"bytes":  {Number, "MPI_Aint", "MPI_Count", ""},
	"flag":   same(Flag, "int", ""),
	"buffer": same(Address, "void *", ""),
	"string": same(String, "const char *", ""),
	"text":   same(Text, "char *", ""),
	"status": same(Status, "MPI_Status *", ""),
	"form":   {Class: Form},

	"rank":         same(Number, "int", "Ranks"),
	"tag":          same(Number, "int", "Tags"),
	"thread":       same(Number, "int", "Threads"),
	"order":        same(Number, "int", "Orders"),
	"distribution": same(Number, "int", "Distributions"),
	"combiner":     same(Number, "int", "Combiners"),
	"typeclass":    same(Number, "int", "Typeclasses"),
	"comparison":   same(Number, "int", "Comparisons"),
	"topology":     same(Number, "int", "Topologies"),
	"split":        same(Number, "int", "Splits"),
	"keyval":       same(Number, "int", "Keyvals"),
	"error":        same(Number, "int", "Errors"),

	"comm":       same(Handle, "MPI_Comm", "Comms"),
	"group":      same(Handle, "MPI_Group", "Groups"),
	"type":       same(Handle, "MPI_Datatype", "Datatypes"),
	"op":         same(Handle, "MPI_Op", "Ops"),
	"info":       same(Handle, "MPI_Info", "Infos"),
	"errhandler": same(Handle, "MPI_Errhandler", "Errhandlers"),
	"request":    same(Handle, "MPI_Request", "Requests"),
	"message":    same(Handle, "MPI_Message", "Messages"),
	"win":        same(Handle, "MPI_Win", "Wins"),
	"file":       same(Address, "MPI_File", ""), // a pointer even in MPICH
}

// Mode says which way a parameter goes.
type Mode string

// The modes.
const (
	In    Mode = ""
	Const Mode = "const" // In, and C says that the call leaves the memory alone
	Out   Mode = "out"   // a result of the Go function
	Free  Mode = "free"  // a handle that is released and set to null if the call succeeds
)

// Param is one parameter of a call.
type Param struct {
	Name      string
	Kind      Kind
	Mode      Mode
	Nullable  bool // the null handle is allowed, and arrives as nil
	Unchecked bool // any value is allowed, and arrives as nil unless it is a handle
	Array     bool // the Go function reads or writes the elements itself
}

var paramPattern = regexp.MustCompile(`^(?:(const|out|free) +)?(?:"([^"]+)"|(\w+))([?~])?(\[\]|\*)?(?: +(\w+))?$`)

func parseParam(text string) (Param, error) {
	parts := paramPattern.FindStringSubmatch(text)
	if parts == nil {
		return Param{}, fmt.Errorf("%q is not [MODE] KIND[?|~][[]|*] [NAME]", text)
	}
	param := Param{Name: parts[6], Mode: Mode(parts[1]), Nullable: parts[4] == "?", Unchecked: parts[4] == "~", Array: parts[5] != ""}
	if quoted := parts[2]; quoted != "" {
		small, large, differs := strings.Cut(quoted, "|")
		if !differs {
			large = small
		}
		param.Kind = Kind{Class: Address, Small: small, Large: large}
	} else if kind, ok := kinds[parts[3]]; ok {
		param.Kind = kind
	} else {
		return Param{}, fmt.Errorf("unknown kind %q", parts[3])
	}
	if param.Name == "" {
		param.Name = parts[3]
	}
	if (param.Name == "" || param.Name == "int") && param.Kind.Small != "..." {
		return Param{}, fmt.Errorf("%q needs a name", text)
	}
	return param, nil
}

// Indirect reports whether C passes a pointer to values of the parameter's kind.
func (p Param) Indirect() bool { return p.Array || p.Mode == Out || p.Mode == Free }

// Element is the C type of one value of the parameter.
func (p Param) Element(large bool) string {
	if large {
		return p.Kind.Large
	}
	return p.Kind.Small
}

// Declaration is the parameter as mpi.h shows it.
func (p Param) Declaration(large bool) string {
	cType := p.Element(large)
	if p.Mode == Const {
		cType = "const " + cType
	}
	if strings.Contains(cType, "(*)") {
		return strings.Replace(cType, "(*)", "(*"+p.Name+")", 1)
	}
	if !strings.HasSuffix(cType, "*") && p.Name != "" {
		cType += " "
	}
	if p.Indirect() && p.Kind.Class != Status {
		cType += "*"
	}
	return cType + p.Name
}
