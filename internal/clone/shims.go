package clone

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// RetargetShims mends a node_modules folder that was copied from the checkout from to the checkout to. The scripts that
// pnpm writes into its .bin folders hold absolute paths, and would load the original's packages.
func RetargetShims(from, to, modules string) error {
	dir := filepath.Join(to, modules)
	const bins = "{.bin,.pnpm/node_modules/.bin,.pnpm/*/node_modules/.bin,.pnpm/*/node_modules/*/node_modules/.bin,.pnpm/*/node_modules/@*/*/node_modules/.bin}"
	return doublestar.GlobWalk(os.DirFS(dir), path.Join(bins, "*"), func(name string, d fs.DirEntry) error {
		if !d.Type().IsRegular() {
			return nil
		}
		shim := filepath.Join(dir, name)
		script, err := os.ReadFile(shim)
		if err != nil || !bytes.HasPrefix(script, []byte("#!")) || !bytes.Contains(script, []byte(from+"/")) {
			return err
		}
		if resolved, err := filepath.EvalSymlinks(shim); err != nil || resolved != shim {
			return err // A file that is reached through a link may be another checkout's.
		}
		return os.WriteFile(shim, bytes.ReplaceAll(script, []byte(from+"/"), []byte(to+"/")), 0o755)
	}, doublestar.WithNoFollow())
}
