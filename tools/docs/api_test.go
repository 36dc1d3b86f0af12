package docs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sourceImporter imports the packages that a tree has from their source, which is far quicker
// than compiling them. It leaves all other packages to another importer.
type sourceImporter struct {
	tree      fs.FS
	others    types.Importer
	positions *token.FileSet
	imported  map[string]*types.Package
}

// withSource returns a checker that prefers the packages of a tree.
func (c checker) withSource(tree fs.FS) checker {
	c.packages = sourceImporter{tree, c.packages, c.positions, make(map[string]*types.Package)}
	return c
}

func (s sourceImporter) Import(path string) (*types.Package, error) {
	if pkg, found := s.imported[path]; found {
		return pkg, nil
	}
	names, err := fs.Glob(s.tree, strings.TrimPrefix(path, module)+"/*.go")
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return s.others.Import(path)
	}
	var files []*ast.File
	for _, name := range slices.DeleteFunc(names, isTest) {
		text, err := fs.ReadFile(s.tree, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(s.positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	// The source may import a package that today's code does not, so errors are let pass. One that
	// spoils a name in the manual is found when the manual is checked against this same source.
	config := types.Config{Importer: s, IgnoreFuncBodies: true, Error: func(error) {}}
	s.imported[path], _ = config.Check(path, s.positions, files, nil)
	return s.imported[path], nil
}

// An apiName is something that a package exports, or a field or method of such a type.
type apiName struct {
	owner  *types.TypeName // of a field or method
	object types.Object
}

// exports returns the names of the public packages.
func (c checker) exports(t *testing.T) (names []apiName) {
	t.Helper()
	for _, folder := range []string{
		"redlock", "redlock/election", "redlock/httplock", "redlock/job", "redlock/pace", "redlock/redlocktest",
		"contrib/gocron", "contrib/otel", "contrib/prometheus", "clock", "quorum", "scripts",
	} {
		pkg, err := c.packages.Import(module + folder)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			names = append(names, apiName{object: object})
			if owner, isType := object.(*types.TypeName); isType && owner.Exported() {
				names = append(names, fieldsAndMethods(owner)...)
			}
		}
	}
	return slices.DeleteFunc(names, func(n apiName) bool { return !n.object.Exported() })
}

func fieldsAndMethods(owner *types.TypeName) (names []apiName) {
	if structure, isStruct := owner.Type().Underlying().(*types.Struct); isStruct {
		for field := range structure.Fields() {
			names = append(names, apiName{owner, field})
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(owner.Type())).Methods() {
		names = append(names, apiName{owner, method.Obj()})
	}
	return names
}

func (n apiName) pkg() *types.Package {
	if n.owner != nil {
		return n.owner.Pkg() // an alias has members that another package declares
	}
	return n.object.Pkg()
}

// String returns the name as the changelog writes it: WithTTL, Client.Lock, job.Policy.TTL.
func (n apiName) String() string {
	name := n.object.Name()
	if n.owner != nil {
		name = n.owner.Name() + "." + name
	}
	return strings.TrimPrefix(n.pkg().Name()+"."+name, "redlock.")
}

// mention matches a name with its qualifier, if it has one. Of policy.Enabled.Set it matches
// policy.Enabled, and then Set.
var mention = regexp.MustCompile(`\b(?:(\w+)\.)?([A-Z]\w*)`)

// isIn reports whether a span of prose may mean this name. The manual calls a variable after its
// type, as in client.Lock. A word with no qualifier is taken for every name that it could be,
// outside the engine's packages.
func (n apiName) isIn(span string) bool {
	if !strings.Contains(span, n.object.Name()) {
		return false
	}
	return slices.ContainsFunc(mention.FindAllStringSubmatch(span, -1), func(match []string) bool {
		switch qualifier, word := match[1], match[2]; {
		case word != n.object.Name():
			return false
		case qualifier == "":
			return !slices.Contains([]string{"clock", "quorum", "scripts"}, n.pkg().Name())
		case n.owner != nil:
			return strings.EqualFold(qualifier, n.owner.Name())
		default:
			return qualifier == n.pkg().Name()
		}
	})
}

// use returns a program that uses the name with the types that it was declared with. A function is
// called, not assigned, so that it may gain a variadic parameter.
func (n apiName) use() snippet {
	imports := map[string]bool{n.pkg().Path(): true}
	spell := func(t types.Type) string {
		return types.TypeString(t, func(pkg *types.Package) string {
			imports[pkg.Path()] = true
			return pkg.Name()
		})
	}
	operand, receiver := n.pkg().Name()+"."+n.object.Name(), ""
	if n.owner != nil {
		operand, receiver = "owner."+n.object.Name(), "var owner "+spell(n.owner.Type())
	}
	var declaration string
	switch object := n.object.(type) {
	case *types.TypeName:
		declaration = "var _ " + operand
	case *types.Func:
		declaration = caller(operand, object.Signature(), spell)
	default:
		declaration = fmt.Sprintf("var _ %s = %s", spell(types.Default(object.Type())), operand)
	}
	code := "package use\n"
	for _, path := range slices.Sorted(maps.Keys(imports)) {
		code += fmt.Sprintf("import %q\n", path)
	}
	return snippet{page: "use", line: 1, code: code + receiver + "\n" + declaration}
}

// caller declares a function that passes its arguments on to another, and returns the results.
func caller(function string, signature *types.Signature, spell func(types.Type) string) string {
	var typeParams, params, args []string
	for param := range signature.TypeParams().TypeParams() {
		typeParams = append(typeParams, param.Obj().Name()+" "+spell(param.Constraint()))
	}
	for param := range signature.Params().Variables() {
		arg := fmt.Sprint("arg", len(args))
		params, args = append(params, arg+" "+spell(param.Type())), append(args, arg)
	}
	if signature.Variadic() {
		args[len(args)-1] += "..."
	}
	head, body := "func _", fmt.Sprintf("%s(%s)", function, strings.Join(args, ", "))
	if len(typeParams) > 0 {
		head += "[" + strings.Join(typeParams, ", ") + "]"
	}
	head += "(" + strings.Join(params, ", ") + ")"
	if signature.Results().Len() > 0 {
		head, body = head+spell(signature.Results()), "return "+body
	}
	return head + " { " + body + " }"
}
