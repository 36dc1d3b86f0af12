package main

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// render returns a package's exported declarations as Go without function bodies.
func render(pkg *types.Package) ([]byte, error) {
	r := renderer{pkg: pkg, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			r.queue = append(r.queue, object)
		}
	}
	for i := 0; i < len(r.queue); i++ { // grows by the unexported types that are mentioned
		r.declare(r.queue[i])
	}
	head := fmt.Sprintf("// The public API of %s, written by make api.\npackage %s\n\n", pkg.Path(), pkg.Name())
	for _, path := range slices.Sorted(maps.Keys(r.imports)) {
		if isInternal(path) {
			return nil, fmt.Errorf("its API has a type of %s, where no listing would see a change", path)
		}
		head += fmt.Sprintf("import %q\n", path)
	}
	return format.Source([]byte(head + r.body.String()))
}

type renderer struct {
	pkg     *types.Package
	queue   []types.Object
	imports map[string]bool
	body    strings.Builder
}

func (r *renderer) line(parts ...string) { r.body.WriteString(strings.Join(parts, "") + "\n") }

func (r *renderer) declare(object types.Object) {
	name, t := object.Name(), object.Type()
	switch object := object.(type) {
	case *types.Const:
		if basic, ok := t.(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
			name += " " + r.text(t)
		}
		r.line("const ", name, " = ", object.Val().ExactString())
	case *types.Var:
		r.line("var ", name, " ", r.text(t))
	case *types.Func:
		var body string
		if object.Signature().TypeParams() != nil {
			body = " {}" // the type checker insists on one
		}
		r.line("func ", name, r.signature(object), body)
	case *types.TypeName:
		// For a generic type, the text has its parameters with their constraints.
		if alias, ok := t.(*types.Alias); ok {
			r.line("\ntype ", r.text(t), " = ", r.text(alias.Rhs()))
			return
		}
		r.line("\ntype ", r.text(t), " ", r.shape(t.Underlying()))
		byName := func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }
		for _, method := range slices.SortedFunc(t.(*types.Named).Methods(), byName) {
			if method.Exported() {
				r.line("func (", r.text(method.Signature().Recv().Type()), ") ", method.Name(), r.signature(method))
			}
		}
	}
}

func (r *renderer) signature(f *types.Func) string {
	return strings.TrimPrefix(r.text(f.Type()), "func")
}

// shape leaves out a struct's private fields, but not whether they allow ==.
func (r *renderer) shape(t types.Type) string {
	s, ok := t.(*types.Struct)
	if !ok {
		return r.text(t)
	}
	var fields, private string
	for field := range s.Fields() {
		switch {
		case field.Embedded() && (field.Exported() || promotes(field.Type())):
			fields += r.text(field.Type()) + "\n"
		case field.Exported():
			fields += field.Name() + " " + r.text(field.Type()) + "\n"
		case types.Comparable(s):
			private = "_ struct{} // private fields\n"
		default:
			private = "_ func() // private fields; not comparable\n"
		}
	}
	return "struct {\n" + fields + private + "}"
}

// promotes reports whether embedding t may give a struct an exported method or field.
func promotes(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Exported() || field.Embedded() {
				return true
			}
		}
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Exported() {
			return true
		}
	}
	return false
}

func (r *renderer) text(t types.Type) string {
	r.findUnexported(t)
	return types.TypeString(t, func(other *types.Package) string {
		if other == r.pkg {
			return ""
		}
		r.imports[other.Path()] = true
		return other.Name()
	})
}

// findUnexported queues the package's types that t mentions, as the listing must
// declare them too.
func (r *renderer) findUnexported(t types.Type) {
	switch t := t.(type) {
	case interface { // a defined type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if t.Obj().Pkg() == r.pkg && !slices.Contains(r.queue, types.Object(t.Obj())) {
			r.queue = append(r.queue, t.Obj())
		}
		for argument := range t.TypeArgs().Types() {
			r.findUnexported(argument)
		}
	case *types.Map:
		r.findUnexported(t.Key())
		r.findUnexported(t.Elem())
	case interface{ Elem() types.Type }:
		r.findUnexported(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			r.findUnexported(v.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			r.findUnexported(method.Type())
		}
	}
}
