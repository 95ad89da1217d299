// Package caseless runs tests on a folder that ignores case, as a Mac's disk does. On Linux that folder is a
// FUSE mount in a namespace of its own.
package caseless

import (
	"os"
	"strings"
	"testing"
)

const rootVariable = "THOLE_TEST_CASELESS"

// Root is the folder that ignores case, in a test program that [Run] has started. Elsewhere it is empty.
var Root = os.Getenv(rootVariable)

// environment is read at the start, since a TestMain may empty it.
var environment = os.Environ()

// Run runs the named tests again with [Root] as their temporary folder, and with more variables.
func Run(t *testing.T, tests []string, env ...string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := command(t.TempDir(), append(env, environment...), self, "-test.v", "-test.run=^("+strings.Join(tests, "|")+")$")
	out, err := cmd.CombinedOutput()
	for _, test := range tests {
		if err != nil || !strings.Contains(string(out), "--- PASS: "+test+" ") {
			t.Fatalf("on a folder that ignores case, %q did not all pass: %v\n%s", tests, err, out)
		}
	}
}

// Enter reports whether the test has a [Root]. If not, it runs the test again with one, and the caller should return.
func Enter(t *testing.T, env ...string) bool {
	t.Helper()
	if Root == "" {
		Run(t, []string{t.Name()}, env...)
	}
	return Root != ""
}

func within(dir string, env []string) []string {
	return append(env, rootVariable+"="+dir, "TMPDIR="+dir)
}
