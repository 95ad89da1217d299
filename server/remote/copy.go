package remote

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"thole/internal/api"
)

const copyLimit = 15 * time.Minute

// copyScript unpacks an archive from its input. The programs replace the old ones only once they have
// arrived whole and the new thole has run. A running daemon is then restarted, which keeps its panes.
const copyScript = `set -e; bin=$HOME/.local/bin; mkdir -p "$bin"; new=$(mktemp -d "$bin/.thole.XXXXXX"); ` +
	`clean() { rm -rf "$new"; }; trap clean EXIT; trap "exit 1" HUP PIPE TERM; tar -xzf - -C "$new"; "$new"/*/thole version; ` +
	`mv -f "$new"/*/tholed "$new"/*/thole "$bin"; ` +
	`if "$bin/thole" daemon status >/dev/null 2>&1; then "$bin/thole" daemon restart; fi`

// copyTo puts this version of Thole on a host, whose platform is as uname -sm prints it.
func (hs *Hosts) copyTo(ctx context.Context, p api.AddHostParams, uname string) error {
	system, machine, _ := strings.Cut(uname, " ")
	goos := map[string]string{"Linux": "linux", "Darwin": "darwin"}[system]
	goarch := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[machine]
	if goos == "" || goarch == "" {
		return fmt.Errorf("it is %q, and Thole runs on Linux and macOS, on amd64 and arm64", uname)
	}
	archive, err := hs.archive(goos, goarch, p.Archives)
	if err != nil {
		return err
	}
	defer archive.Close()
	ctx, cancel := context.WithTimeout(ctx, copyLimit)
	defer cancel()
	s, err := hs.ssh(ctx, p.Target, copyScript)
	if err != nil {
		return err
	}
	s.Stdin = archive
	if err := s.Run(); err != nil {
		return fmt.Errorf("copying Thole there: %w", errors.Join(ctx.Err(), s.failure(err)))
	}
	return nil
}

// archive returns the release for a platform: this machine's own programs, or else a file of `make dist`.
func (hs *Hosts) archive(goos, goarch, folder string) (io.ReadCloser, error) {
	bin := filepath.Dir(hs.Program)
	if goos == runtime.GOOS && goarch == runtime.GOARCH {
		r, w := io.Pipe()
		go func() { w.CloseWithError(pack(w, bin)) }()
		return r, nil
	}
	folders := []string{bin, filepath.Join(bin, "..", "dist")}
	if folder != "" {
		folders = []string{folder}
	}
	name := fmt.Sprintf("thole_%s_%s_%s.tar.gz", api.Version, goos, goarch)
	for _, folder := range folders {
		if file, err := os.Open(filepath.Join(folder, name)); !errors.Is(err, os.ErrNotExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("it needs %s, which is not in %s. Build it with `make dist PLATFORMS=%s_%s`, and name its folder with --archives",
		name, strings.Join(folders, " or "), goos, goarch)
}

// pack writes the programs in bin as `make dist` does.
func pack(w io.Writer, bin string) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	archive := tar.NewWriter(zipped)
	for _, name := range []string{"thole", "tholed"} {
		program, err := os.ReadFile(filepath.Join(bin, name))
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "thole/" + name, Mode: 0o755, Size: int64(len(program)), ModTime: time.Now()})
		}
		if err == nil {
			_, err = archive.Write(program)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}
