package testbed

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoProductCodeImportsTheTestBed(t *testing.T) {
	t.Parallel()
	const module = "github.com/goredlock/go-redlock/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "work").Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), module+"redlock ")
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		top, _, _ := strings.Cut(strings.TrimPrefix(words[0], module), "/")
		if top != "integration" && top != "bench" {
			assert.NotContains(t, words[1:], module+"internal/testbed", "the imports of %s", words[0])
		}
	}
}
