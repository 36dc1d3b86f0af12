package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// texts has the contents of files, by path.
type texts map[string]string

// readTexts reads the files with given extensions in and below some folders.
func readTexts(t *testing.T, extensions []string, folders ...string) texts {
	t.Helper()
	found := make(texts)
	for _, folder := range folders {
		require.NoError(t, fs.WalkDir(repository, folder, func(file string, _ fs.DirEntry, err error) error {
			if err == nil && slices.Contains(extensions, path.Ext(file)) {
				found[file] = read(t, file)
			}
			return err
		}))
	}
	return found
}

// productSource returns the source of all that a user runs.
func productSource(t *testing.T) texts {
	source := readTexts(t, []string{".go", ".lua", ".yml"}, "cmd", "contrib", "internal", "redlock", "scripts")
	maps.DeleteFunc(source, func(file, _ string) bool {
		return isTest(file) || slices.Contains(fixtures, path.Dir(file))
	})
	return source
}

// usersCode returns what the users' pages set as code. A name that is only in the changelog or on a
// contributor's page is not in the manual that a user reads.
func usersCode(t *testing.T) string {
	var code []string
	for _, page := range pages(t, repository) {
		if page == "README.md" || path.Dir(page) == "docs" {
			text := read(t, page)
			code = slices.Concat(code, spans(text), codeBlock.FindAllString(text, -1))
		}
	}
	return strings.ReplaceAll(strings.Join(code, "\n"), `\|`, "|") // a table escapes the bar of cluster|slots
}

// A pattern finds one kind of name in the files that it applies to. Its first group is the name.
type pattern struct {
	files, name *regexp.Regexp
	prefix      string // what the manual writes before the name
}

func newPattern(files, name, prefix string) pattern {
	return pattern{regexp.MustCompile(files), regexp.MustCompile(name), prefix}
}

// flagDefinition matches a call of pflag that defines a flag, up to where the name begins.
const flagDefinition = `\.(?:(?:Bool|Count|Duration|Float\d+|Int\d*|Uint\d*|String|Text)(?:Array|Slice|Func)?(?:Var)?|Var|Func)`

var patterns = []pattern{
	newPattern(`^cmd/`, flagDefinition+`P?\([^"\n]*"([a-z][a-z-]*)",`, "--"),
	newPattern(`^cmd/`, flagDefinition+`P\([^"\n]*"[a-z-]+", "(\w)",`, "-"),
	newPattern(`^cmd/redlock/runflags`, `"([a-z]+)": "[a-z]+"`, "--"), // flockSpellings
	newPattern(`^cmd/`, `"(REDLOCK_[A-Z_]+)`, ""),
	// Metrics, spans and their attributes, and alerts.
	newPattern(`^contrib/`, `"(redlock[._][a-z._]+)"`, ""),
	newPattern(`\.yml$`, `alert: (\w+)`, ""),
	// Redis commands, each of which needs a grant. integration/acl_doc_test.go shows on real servers
	// that the grants are enough, which also covers what go-redis sends by itself.
	newPattern(`\.lua$`, `redis\.p?call\('(\w+)'`, "+"),
	newPattern(`^(internal/transport|scripts)/`, `(?:\(ctx, |ask\(|any\{|append\(command, )"([a-z]+)"`, "+"),
	newPattern(`^internal/transport/`, `\.(GetRange|Ping|Scan|Subscribe|Unsubscribe)(?:Type)?\((?:s\.)?ctx`, "+"),
}

// indirectGrants are for commands whose names only go-redis spells out.
var indirectGrants = []string{"+cluster|slots", "+select"}

// needNoGrant has the commands that Redis allows to every user.
var needNoGrant = []string{"+quit"}

func (p pattern) find(source texts) (names []string) {
	for file, text := range source {
		if !p.files.MatchString(file) {
			continue
		}
		for _, match := range p.name.FindAllStringSubmatch(text, -1) {
			name := p.prefix + match[1]
			if p.prefix == "+" {
				name = strings.ToLower(name)
			}
			names = append(names, name)
		}
	}
	return names
}

// optionsAndErrors returns the exported options, errors and restart rules, as the manual writes them:
// WithTTL, job.WithCatchUp, and WithGroup for an adapter.
func optionsAndErrors(t *testing.T, source texts) (names []string) {
	for file, text := range source {
		if path.Ext(file) != ".go" || !isWithin(file, "redlock") && !isWithin(file, "contrib") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		qualifier := ""
		if path.Dir(path.Dir(file)) == "redlock" {
			qualifier = syntax.Name.Name + "."
		}
		for _, name := range declarations(syntax) {
			if ast.IsExported(name) && (errorOrRule.MatchString(name) || returnsOption(syntax, name)) {
				names = append(names, qualifier+name)
			}
		}
	}
	return names
}

var errorOrRule = regexp.MustCompile(`^(Err[A-Z]\w*|\w+Error|Restart[A-Z]\w*)$`)

// returnsOption reports whether a file has a function of this name whose result is some type of option.
func returnsOption(file *ast.File, name string) bool {
	return slices.ContainsFunc(file.Decls, func(declaration ast.Decl) bool {
		function, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || function.Name.Name != name || function.Type.Results.NumFields() != 1 {
			return false
		}
		return strings.HasSuffix(types.ExprString(function.Type.Results.List[0].Type), "Option")
	})
}

// namesIn returns all that the manual must show of some source.
func namesIn(t *testing.T, source texts) []string {
	names := slices.Concat(optionsAndErrors(t, source), indirectGrants)
	for _, p := range patterns {
		names = append(names, p.find(source)...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(needNoGrant, name) })
}

// words matches the names in a piece of code. Each is taken whole, so that --tls-ca does not pass for
// --tls, nor redlock.node.up for redlock.node.
var words = regexp.MustCompile(`\+?[\w.|-]*\w`)

// missing returns the names that a manual lacks.
func missing(names []string, manual string) []string {
	shown := make(map[string]bool)
	for _, word := range words.FindAllString(manual, -1) {
		shown[word], shown[strings.TrimPrefix(word, "redlock.")] = true, true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return shown[name] })
}

func TestEveryOptionErrorFlagMetricAndGrantIsOnAUsersPage(t *testing.T) {
	t.Parallel()
	source, manual := productSource(t), usersCode(t)
	for _, p := range patterns {
		assert.NotEmpty(t, p.find(source), "the source has changed, so that %s finds nothing", p.name)
	}
	names := namesIn(t, source)
	require.Empty(t, missing(names, manual), "describe these in README.md or docs/*.md, between backticks")

	// It notices when a name of each kind leaves the manual.
	for _, name := range []string{"WithDrift", "RestartStrict", "pace.ErrLimited", "--older-than", "-E", "redlock_nodes", "redlock.node", "+wait", "+scan"} {
		cut := slices.DeleteFunc(words.FindAllString(manual, -1), func(word string) bool { return word == name })
		assert.Equal(t, []string{name}, missing(names, strings.Join(cut, " ")))
	}
}

func TestANewNameThatTheManualLacksIsReported(t *testing.T) {
	t.Parallel()
	manual := usersCode(t)
	for _, planted := range []struct{ want, file, code string }{
		{"WithJitter", "redlock/new.go", "func WithJitter() LockOption"},
		{"Quietly", "contrib/otel/new.go", "func Quietly() Option"},
		{"job.WithTTL", "redlock/job/new.go", "func WithTTL() Option"},
		{"ErrLate", "redlock/new.go", `var ErrLate = errors.New("late")`},
		{"--tls", "cmd/redlock/new.go", `flags.BoolVar(&f.tls, "tls", false, "use TLS")`},
		{"-q", "cmd/redlock/new.go", `cmd.Flags().BoolP("json", "q", false, "print JSON")`},
		{"REDLOCK_TLS", "cmd/redlock/new.go", `"tls": "REDLOCK_TLS",`},
		{"redlock_node", "contrib/prometheus/new.go", `var _ = gauge("redlock_node", "Help.")`},
		{"redlock.graces", "contrib/otel/new.go", `var _, _ = m.Int64Counter("redlock.graces")`},
		{"RedlockSlow", "contrib/prometheus/new.yml", "- alert: RedlockSlow"},
		{"+hset", "redlock/job/new.lua", "redis.call('HSET', key, field, value)"},
		{"+role", "internal/transport/new.go", `redis.NewCmd(ctx, "role")`},
	} {
		source := texts{planted.file: "package " + path.Base(path.Dir(planted.file)) + "\n" + planted.code}
		assert.Equal(t, []string{planted.want}, missing(namesIn(t, source), manual))
	}
}
