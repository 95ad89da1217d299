package deps

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"thole/test/harness"
)

// published has the fields that each package adds to its package.json. Each has one version, 1.0.0.
var published = map[string]string{
	"leaf":   `{}`,
	"edited": `{}`,
	"tool":   `{"bin": {"tool": "cli.js"}, "dependencies": {"leaf": "1.0.0"}}`,
	"built":  `{"scripts": {"postinstall": "pwd >built-in"}, "dependencies": {"leaf": "1.0.0"}}`,
}

// registry serves the published packages on loopback, and returns its address.
func registry(t *testing.T) string {
	mux := http.NewServeMux()
	for name, fields := range published {
		manifest := harness.Decode[map[string]any](t, fields)
		manifest["name"], manifest["version"] = name, "1.0.0"
		packageJSON, err := json.Marshal(manifest)
		harness.Must(t, err)
		archive := pack(t, map[string]string{
			"package.json": string(packageJSON),
			"index.js":     "module.exports = '" + name + "'\n",
			"cli.js":       "#!/usr/bin/env node\nconsole.log(__filename, require('leaf'), process.env.NODE_PATH)\n",
		})
		sum, path := sha512.Sum512(archive), "/"+name+"/-/"+name+"-1.0.0.tgz"
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			version := maps.Clone(manifest)
			version["hasInstallScript"] = strings.Contains(fields, "postinstall")
			version["dist"] = map[string]string{"tarball": "http://" + r.Host + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
			_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": "1.0.0"}, "versions": map[string]any{"1.0.0": version}})
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func pack(t *testing.T, files map[string]string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	for name, content := range files {
		harness.Must(t, w.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))}))
		_, err := w.Write([]byte(content))
		harness.Must(t, err)
	}
	harness.Must(t, errors.Join(w.Close(), zipped.Close()))
	return archive.Bytes()
}
