package main

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"thole/test/harness"
)

func TestDemoShowsTheFunctionAnApprovedRenameAndTheDashboard(t *testing.T) {
	out, err := os.Create(t.TempDir() + "/out")
	harness.Must(t, err)
	defer out.Close()
	stdout := os.Stdout
	os.Stdout = out
	code := harness.Perform(demo)
	os.Stdout = stdout
	printed, err := os.ReadFile(out.Name())
	harness.Must(t, err)
	if code != 0 {
		t.Errorf("the demo ended with %d", code)
	}
	harness.Contains(t, string(printed), `"name": "cart.total"`, "asks to control this session", "now called fix-cart-total", "4 need you", "write-readme")
	for line := range strings.Lines(string(printed)) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "   │") && utf8.RuneCountInString(line) > 80 {
			t.Errorf("a terminal of 80 columns would wrap this line of a screen: %q", line)
		}
	}
}
