package paths

import "testing"

func TestWithinAndBelow(t *testing.T) {
	for _, c := range []struct {
		dir, path     string
		within, below bool
	}{
		{"/a", "/a", true, false},
		{"/a/", "/a/b", true, true},
		{"/", "/a", true, true},
		{"/a", "/a/..b", true, true},
		{"/a", "/ab", false, false},
		{"/a", "/a/../b", false, false},
		{"/a/b", "/a", false, false},
		{"/a", "b", false, false},
		{"", "/a", false, false},
	} {
		if within, below := Within(c.dir, c.path), Below(c.dir, c.path); within != c.within || below != c.below {
			t.Errorf("%q in %q: within %t, below %t", c.path, c.dir, within, below)
		}
	}
}
