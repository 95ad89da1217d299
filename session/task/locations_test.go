package task

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFindLocations(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Makefile", "a.c", "auth/login_test.go", "one/same.go", "two/same.go", "web/app/[id]/(shop)/page.ts",
		"src/main.rs", "my app.py", "web/x.js", "node_modules/dep/y.js", "App.java", "sub/a.c"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for output, want := range map[string][]string{
		"web/x.js:18:3 - error TS1: no\n\nFound 1 error in web/x.js:18":                                                                {"web/x.js:18:3: error TS1: no"},
		"web/x.js:18:3 - error TS1: no\nFound 2 errors in the same file, starting at: web/x.js:18\nErrors  Files\n     2  web/x.js:18": {"web/x.js:18:3: error TS1: no"},
		"a.c:1:2: warning: unused\n./a.c:3:7: error: no\na.c:3:7: error: no\nmake: *** [Makefile:2: all] Error 1":                      {"a.c:3:7: error: no", "a.c:1:2: warning: unused"},
		"make[1]: Entering directory 'ROOT/sub'\na.c:3: error: no":                                                                     {"sub/a.c:3: error: no"},
		"--- FAIL: TestA\n    login_test.go:12: got 1\n    same.go:3: which one":                                                       {"auth/login_test.go:12: got 1"},
		"panic: boom\n\nmain.f()\n\tROOT/one/same.go:9 +0x1d":                                                                          {"one/same.go:9: panic: boom"},
		"web/app/[id]/(shop)/page.ts(4,5): error TS2322: no":                                                                           {"web/app/[id]/(shop)/page.ts:4:5: error TS2322: no"},
		"web/x.js:4:5 - error TS2322: no":                                                                                              {"web/x.js:4:5: error TS2322: no"},
		"error[E0308]: mismatched types\n --> src/main.rs:2:9":                                                                         {"src/main.rs:2:9: error[E0308]: mismatched types"},
		"thread 'main' panicked at src/main.rs:5:1:\nboom":                                                                             {"src/main.rs:5:1: boom"},
		"Traceback:\n  File \"ROOT/my app.py\", line 3, in <module>\n    f()\nValueError: no":                                          {"my app.py:3: ValueError: no"},
		"my app.py:3: AssertionError":                                                                                                  {"my app.py:3: AssertionError"},
		"TypeError: no\n    at f (ROOT/node_modules/dep/y.js:1:1)\n    at file://ROOT/web/x.js:8:3":                                    {"web/x.js:8:3: TypeError: no"},
		"ROOT/web/x.js\n  1:10  error  'a' is unused  no-unused-vars":                                                                  {"web/x.js:1:10: error 'a' is unused no-unused-vars"},
		"[ERROR] ROOT/App.java:[7,2] cannot find symbol":                                                                               {"App.java:7:2: cannot find symbol"},
		"12:30:45 listening on http://localhost:3000 and 127.0.0.1:80\n/etc/passwd:1: no\ngone.c:1: no":                                nil,
	} {
		var got []string
		for _, at := range findLocations(strings.ReplaceAll(output, "ROOT", root), root, root) {
			got = append(got, at.String())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", output, diff)
		}
	}
}

func FuzzFindLocations(f *testing.F) {
	root := f.TempDir()
	if err := os.WriteFile(root+"/a.c", nil, 0o644); err != nil {
		f.Fatal(err)
	}
	f.Add("make: Entering directory '/'\na.c:1:2: error: no\n  File \"a.c\", line 3\n../../etc/passwd:1: x\na.c(4,5): e\n  1:10  error  no")
	f.Fuzz(func(t *testing.T, output string) {
		for _, at := range findLocations(output, root, root) {
			if at.File != "a.c" || at.Line < 1 || at.Column < 0 {
				t.Errorf("%+v is no place in the project", at)
			}
		}
	})
}
