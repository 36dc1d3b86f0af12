package nodes

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/goredlock/go-redlock/internal/redisproc"
)

const (
	officialImage = "redis:8"
	localImage    = "go-redlock-chaos:local"
	pullTimeout   = 2 * time.Minute
)

// findImage returns the image that is wanted, by default the official one, or
// else one that is built from the local server and kept for later runs.
func findImage(ctx context.Context, docker *testcontainers.DockerClient, wanted string) (string, error) {
	has := func(image string) bool {
		_, err := docker.ImageInspect(ctx, image)
		return err == nil
	}
	image := cmp.Or(wanted, officialImage)
	if has(image) {
		return image, nil
	}
	// With a local image at hand, a pull of the default has failed here before.
	if image != localImage && (wanted != "" || !has(localImage)) {
		err := pull(ctx, docker, image)
		if err == nil {
			return image, nil
		}
		fmt.Printf("chaos: cannot pull %s, so using the local redis-server: %v\n", image, err)
	}
	if !has(localImage) {
		if err := build(ctx, docker); err != nil {
			return "", fmt.Errorf("building %s: %w", localImage, err)
		}
	}
	return localImage, nil
}

func pull(ctx context.Context, docker *testcontainers.DockerClient, image string) error {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	progress, err := docker.ImagePull(ctx, image, client.ImagePullOptions{})
	if err != nil {
		return err
	}
	return progress.Wait(ctx)
}

func build(ctx context.Context, docker *testcontainers.DockerClient) error {
	root, err := rootFS(ctx)
	if err != nil {
		return err
	}
	progress, err := docker.ImageImport(ctx, client.ImageImportSource{Source: root, SourceName: "-"}, localImage, client.ImageImportOptions{})
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, progress)
	if err := errors.Join(err, progress.Close()); err != nil {
		return err
	}
	_, err = docker.ImageInspect(ctx, localImage)
	return err
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// rootFS returns a tar archive of the local server and the libraries it loads.
func rootFS(ctx context.Context) (io.Reader, error) {
	server, err := redisproc.Binary()
	if err != nil {
		return nil, err
	}
	libraries, err := exec.CommandContext(ctx, "ldd", server).Output()
	if err != nil {
		return nil, fmt.Errorf("ldd %s: %w", server, err)
	}
	sources := map[string]string{"/usr/bin/redis-server": server}
	for _, match := range libraryPath.FindAllStringSubmatch(string(libraries), -1) {
		sources[match[1]] = match[1]
	}

	var root bytes.Buffer
	archive := tar.NewWriter(&root)
	if err := archive.WriteHeader(&tar.Header{Name: "data/", Typeflag: tar.TypeDir, Mode: 0o755}); err != nil {
		return nil, err
	}
	for path, source := range sources {
		content, err := os.ReadFile(source)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	return &root, archive.Close()
}
