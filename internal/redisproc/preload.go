package redisproc

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

//go:embed preload/clock.c
var clockSource string

// agedLibrary is the path of the library that makes a server look an hour old.
var agedLibrary = sync.OnceValues(func() (string, error) { return compile(clockSource) })

// compile returns the path of a shared library made from C source. The library
// is kept in the user's cache folder, under a name that depends on the source.
func compile(source string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("redisproc: preloading a library needs Linux: %w", errors.ErrUnsupported)
	}
	if _, err := exec.LookPath("cc"); err != nil {
		return "", fmt.Errorf("redisproc: preloading a library needs a C compiler: %w", errors.ErrUnsupported)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "go-redlock")
	if strings.ContainsAny(dir, " :") {
		return "", fmt.Errorf("redisproc: LD_PRELOAD cannot name %q, which has a space or a colon", dir)
	}
	sum := sha256.Sum256([]byte(source))
	library := filepath.Join(dir, fmt.Sprintf("preload-%s-%x.so", runtime.GOARCH, sum[:8]))
	if _, err = os.Stat(library); err == nil {
		return library, nil
	}

	if err = os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Other processes may be compiling too, and none may see half a file.
	scratch, err := os.MkdirTemp(dir, "compile-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	built := filepath.Join(scratch, "preload.so")
	cc := exec.Command("cc", "-shared", "-fPIC", "-O2", "-o", built, "-x", "c", "-")
	cc.Stdin = strings.NewReader(source)
	if output, err := cc.CombinedOutput(); err != nil {
		return "", fmt.Errorf("redisproc: cc: %w: %s", err, output)
	}
	return library, os.Rename(built, library)
}

// preloading returns this process's environment, with a library added to LD_PRELOAD.
func preloading(library string) []string {
	return append(os.Environ(), "LD_PRELOAD="+strings.TrimSpace(library+" "+os.Getenv("LD_PRELOAD")))
}
