package docs

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const freeNames = "tools/docs/testdata/names.go"

// unused matches the errors that a fragment cannot avoid.
var unused = regexp.MustCompile(`^declared and not used|imported (as \w+ )?and not used$`)

// checker type-checks snippets against the library.
type checker struct {
	positions *token.FileSet
	names     *ast.File // freeNames
	packages  types.Importer
}

// newChecker compiles today's version of the packages that a tree's freeNames imports, or finds
// them in the build cache.
func newChecker(t *testing.T, tree fs.FS) checker {
	t.Helper()
	positions := token.NewFileSet()
	names, err := parser.ParseFile(positions, freeNames, readFrom(t, tree, freeNames), 0)
	require.NoError(t, err)

	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}")
	for _, spec := range names.Imports {
		list.Args = append(list.Args, strings.Trim(spec.Path.Value, `"`))
	}
	list.Stderr = os.Stderr
	out, err := list.Output()
	require.NoError(t, err)
	compiled := make(map[string]string)
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	return checker{positions, names, importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		if compiled[path] == "" {
			return nil, fmt.Errorf("%s does not import it", freeNames)
		}
		return os.Open(compiled[path])
	})}
}

// check returns what is wrong with a snippet. Each error begins with its page and line.
func (c checker) check(s snippet) []error { return c.resolve(s, nil) }

// resolve is check that also fills in info.
func (c checker) resolve(s snippet, info *types.Info) (problems []error) {
	files, err := c.parse(s)
	if err != nil {
		return []error{err}
	}
	config := types.Config{Importer: c.packages, Error: func(err error) {
		if !unused.MatchString(err.(types.Error).Msg) { //nolint:errorlint // go/types promises this type
			problems = append(problems, err)
		}
	}}
	_, _ = config.Check("snippet", c.positions, files, info) // config.Error has seen every error
	return problems
}

// parse makes a package of a snippet. One that has a package clause must stand alone. Any other
// gets freeNames, and is read as declarations or, failing that, as the body of a function.
func (c checker) parse(s snippet) ([]*ast.File, error) {
	// A line directive makes errors point at the page.
	code := fmt.Sprintf("\n//line %s:%d\n%s", s.page, s.line, s.code)
	if _, err := parser.ParseFile(token.NewFileSet(), "", code, parser.PackageClauseOnly); err == nil {
		file, err := parser.ParseFile(c.positions, "", code, 0)
		return []*ast.File{file}, err
	}
	head, rest, err := c.splitAfterImports("package snippet" + code)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(c.positions, "", head+rest, 0)
	if err != nil {
		file, err = parser.ParseFile(c.positions, "", head+"func _() (_ error) {"+rest+"return }", 0)
	}
	return []*ast.File{c.names, file}, err
}

// splitAfterImports cuts a file where its imports end, and adds those of freeNames that it lacks.
// It adds no line, so that the line numbers stay right.
func (c checker) splitAfterImports(source string) (head, rest string, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly)
	if err != nil {
		return "", "", err
	}
	end := file.End() - file.FileStart
	head, rest = source[:end]+";", source[end:]
	for _, spec := range c.names.Imports {
		if slices.ContainsFunc(file.Imports, func(own *ast.ImportSpec) bool { return own.Path.Value == spec.Path.Value }) {
			continue
		}
		head += "import "
		if spec.Name != nil {
			head += spec.Name.Name
		}
		head += spec.Path.Value + ";"
	}
	return head, rest, nil
}
