package upgrade

import (
	"testing"

	"thole/test/harness"
)

func TestTrustFromBeforeIdentitiesIsBoundAtTheFirstStart(t *testing.T) {
	for name, c := range map[string]struct {
		script, dir string
		holds       bool
	}{
		"renamed later":        {"thole session list; thole daemon stop; mv shop store", "store", true},
		"replaced later":       {"thole session list; thole daemon stop; git clone -q shop new; rm -rf shop; mv new shop", "shop", false},
		"missing at the start": {"git clone -q shop new; rm -rf shop; thole session list; thole daemon stop; mv new shop", "shop", false},
	} {
		t.Run(name, func(t *testing.T) {
			h := room(t)
			h.MustExec("tar", "-xzf", harness.Root()+"/test/upgrade/testdata/0.1.0.tar.gz", "--no-same-owner")
			relocate(t, h.Dir, stored, h.Dir)
			h.MustExec("sh", "-ec", c.script)
			expect := harness.Lacks
			if c.holds {
				expect = harness.Contains
			}
			expect(t, h.In(c.dir).Thole("consent", "list")+h.Thole("trust", "list"), "browser", "\ttrusted")
		})
	}
}
