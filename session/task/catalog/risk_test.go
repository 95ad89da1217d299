package catalog

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"thole/internal/project"
)

func defaultWords(texts ...string) (string, error) {
	return regexp.MustCompile(`\b(deploy|publish|release)\b`).FindString(strings.Join(texts, "\n")), nil
}

// The fixture's comment has a line for each run: the task and its arguments, then => and a part of
// the reason, or nothing if it is safe.
func TestRisk(t *testing.T) {
	for _, name := range []string{"risk", "risk_apps"} {
		checkRisks(t, fixture(t, name))
	}
}

func checkRisks(t *testing.T, archive string) {
	inRelease := regexp.MustCompile(`(?m)^-- `).ReplaceAllString(archive, "-- release/")
	dir := write(t, inRelease, asIs) + "/release"
	for line := range strings.Lines(string(txtar.Parse([]byte(archive)).Comment)) {
		run, want, _ := strings.Cut(strings.TrimSpace(line), " =>")
		words := strings.Fields(run)
		c := Read(dir, &project.Reader{})
		task, err := c.Find(words[0])
		if err != nil {
			t.Fatal(err)
		}
		got, err := c.Risk(task, words[1:], defaultWords)
		if want = strings.TrimSpace(want); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, %v; want %q", run, got, err, want)
		}
	}
}

func TestWhatCannotBeReadIsRisky(t *testing.T) {
	for archive, want := range map[string]string{
		"-- Makefile --\na:\n\ttrue\n-- thole.toml --\n[tasks.a\n":                      "thole.toml has a mistake",
		"-- Makefile --\na:\n\t$(MAKE) -C b\n-- b/Makefile --\nifdef X\n":               "b/Makefile:1",
		"-- Makefile --\nX = $(Y)\nY = 1\na:\n\t$(eval Z := 1)\n\t$(MAKE) a\n":          "",
		"-- Makefile --\na: x.b\n%.b: %.b.b\n\ttrue\n%: %.in\n\ttrue\n":                 "",
		"-- justfile --\na: b\n  true\nimport 'gone.just'\n-- Makefile --\nother:\n\t:": "the imported file does not exist",
	} {
		c := read(t, archive)
		task, err := c.Find("a")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := c.Risk(task, nil, defaultWords); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", archive, got, want)
		}
	}
}

func TestAnEmptyArgumentIsChecked(t *testing.T) {
	c := read(t, "-- thole.toml --\n[tasks.build]\ncommand = 'make'\n-- Makefile --\nall:\n\ttrue\ndeploy:\n\ttrue\n")
	task, err := c.Find("build")
	if err != nil {
		t.Fatal(err)
	}
	for last, want := range map[string]string{"all": "", "deploy": `it runs deploy, whose name matches the confirm pattern "deploy"`} {
		onlyTheTarget := func(texts ...string) (string, error) {
			if slices.Contains(texts, "make:deploy") {
				return "deploy", nil
			}
			return "", nil
		}
		if got, err := c.Risk(task, []string{"", last}, onlyTheTarget); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", last, got, err, want)
		}
	}
}
