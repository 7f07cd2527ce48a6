// Generate writes what follows from the table: mpi.h, the C entry points of each ABI, the Go code
// that unpacks their arguments, package abi's constants and docs/compatibility.md. It is not part
// of the public API.
//
// Each argument is the path of a file to write. Its base name picks the template.
package main

import (
	"bytes"
	"embed"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"text/template"

	"github.com/gorun-mpi/gorun/bindings/c/table"
)

//go:embed templates
var templates embed.FS

func main() {
	log.SetFlags(0)
	for _, path := range os.Args[1:] {
		text, err := render(filepath.Base(path))
		if err == nil {
			err = os.WriteFile(path, text, 0o644)
		}
		if err != nil {
			log.Fatalf("generate: %s: %v", path, err)
		}
	}
}

func render(name string) ([]byte, error) {
	t, err := table.Load()
	if err != nil {
		return nil, err
	}
	functions := template.FuncMap{
		"prototype": prototype, "entryPoint": entryPoint, "dispatcher": dispatcher, "column": column, "names": names,
	}
	all, err := template.New("").Funcs(functions).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := all.ExecuteTemplate(&text, name+".tmpl", t); err != nil {
		return nil, err
	}
	if filepath.Ext(name) == ".go" {
		return format.Source(text.Bytes())
	}
	return text.Bytes(), nil
}
