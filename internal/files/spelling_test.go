package files

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"thole/test/caseless"
)

func TestRealPathSpellsAsTheDiskDoes(t *testing.T) {
	if !caseless.Enter(t) {
		return
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.MkdirAll(dir+"/Code/shop", 0o700), os.Mkdir(dir+"/Caf\u00e9", 0o700), os.Mkdir(dir+"/\u00e4", 0o700),
		os.WriteFile(dir+"/Code/shop/README.md", nil, 0o600), os.Symlink("CODE/SHOP", dir+"/link"))
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		"Code/shop":           "Code/shop",
		"code/Shop/":          "Code/shop",
		"code/shop/readme.MD": "Code/shop/README.md",
		"LINK/readme.md":      "Code/shop/README.md",
		"link/..":             "Code",
		"CAF\u00c9":           "Caf\u00e9",
		"cafe\u0301":          "Caf\u00e9",
		"a\u0308":             "\u00e4",
	} {
		if got, err := RealPath(dir + "/" + given); got != dir+"/"+want {
			t.Errorf("%s: %q, %v; want %q", given, got, err, want)
		}
	}
	if got, err := RealPath(dir + "/code/gone"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %q, %v", got, err)
	}
}

func TestRealPathWhereCaseIsIgnored(t *testing.T) {
	caseless.Run(t, []string{"TestRealPathAgreesWithEvalSymlinks"})
}
