package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// goFiles parses the Go files in and below some folders, and returns them by path.
func goFiles(t *testing.T, folders ...string) map[string]*ast.File {
	t.Helper()
	files := make(map[string]*ast.File)
	parse := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" {
			return err
		}
		files[file], err = parser.ParseFile(token.NewFileSet(), file, read(t, file), parser.SkipObjectResolution)
		return err
	}
	for _, folder := range folders {
		require.NoError(t, fs.WalkDir(repository, folder, parse))
	}
	return files
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

// declarations returns what a file declares, as Name or as Type.Member.
func declarations(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			names = append(names, receiver(node)+node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
			for _, member := range members(node.Type) {
				for _, name := range member.Names {
					names = append(names, node.Name.Name+"."+name.Name)
				}
			}
		}
		return false
	})
	return names
}

// receiver returns a method's type and a dot, or nothing for a function.
func receiver(function *ast.FuncDecl) string {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

func members(of ast.Expr) []*ast.Field {
	switch of := of.(type) {
	case *ast.StructType:
		return of.Fields.List
	case *ast.InterfaceType:
		return of.Methods.List
	default:
		return nil
	}
}
