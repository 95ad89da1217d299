package remote

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"thole/internal/files"
)

func TestTheNameOfAHostsFile(t *testing.T) {
	for source, want := range map[string]string{
		"/tmp/my report.pdf": "my report.pdf",
		"/tmp/résumé.md":     "résumé.md",
		"/home/me/.bashrc":   "_.bashrc",
		"/tmp/-rf":           "_-rf",
		"/tmp/$(x);\n.txt":   "__x___.txt",
		"/tmp/..":            "_..",
		"/":                  "_",
	} {
		if got := safeName(source); got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

func TestAnIncompleteFileLeavesNothing(t *testing.T) {
	for sent, header := range map[string]fileHeader{
		"half": {Size: 8},
		"page" + `{"path": "a.css", "size": 8}` + "\nhalf":     {Size: 4, Assets: 1},
		"page" + `{"path": "a.css", "size": 209715200}` + "\n": {Size: 4, Assets: 1},
	} {
		dir := t.TempDir()
		_, _, err := receive(dir, "a.html", header, bufio.NewReader(strings.NewReader(sent)))
		if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
			t.Errorf("after %q the error is %v, and %v is left", sent, err, left)
		}
	}
}

func TestAHostsAssetsStayInTheirFolder(t *testing.T) {
	for path, want := range map[string]string{
		"css/a b.css": "css/a b.css", "../../a.css": "_../_../a.css", "/etc/a.css": "_/etc/a.css", ".vscode/settings.json": "_.vscode/settings.json", "run.sh": "",
	} {
		sent := fmt.Sprintf(`{"path": %q, "size": 1}`+"\nx", path)
		folder, copied, err := receive(t.TempDir(), "a.html", fileHeader{Assets: 1}, bufio.NewReader(strings.NewReader(sent)))
		if err != nil || copied != filepath.Join(folder, "a.html") {
			t.Fatalf("with %s the page is %s: %v", path, copied, err)
		}
		if files.Exists(filepath.Join(folder, cmp.Or(want, path))) != (want != "") {
			t.Errorf("%s should become %q", path, want)
		}
	}
}

func TestHowLongAHostsFileIsKept(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		keep, age time.Duration
		size      int64
		stays     bool
	}{
		"young":                {7 * day, 6 * day, 1, true},
		"old":                  {7 * day, 8 * day, 1, false},
		"at least for one day": {0, time.Hour, 1, true},
		"too large":            {7 * day, 0, maxKeptSize + 1, false},
	} {
		hs := hostsWith()
		hs.Files, hs.Keep = t.TempDir(), func() time.Duration { return c.keep }
		path, then := filepath.Join(hs.Files, "box", "1", "a.txt"), time.Now().Add(-c.age)
		for _, err := range []error{files.Replace(path, nil, 0o600), os.Truncate(path, c.size), os.Chtimes(path, then, then)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		hs.sweep("")
		if files.Exists(path) != c.stays {
			t.Errorf("%s: it stays: %t", name, !c.stays)
		}
	}
}
