package remote

import (
	"testing"

	"thole/test/harness"
)

func TestAHostsSessionsHaveTheirStanding(t *testing.T) {
	laptop, _, shop := linked(t)
	for _, name := range []string{"a", "b"} {
		shop.In(shop.Thole("session", "new", name)).Write("new.txt", name+"\n")
	}
	harness.Contains(t, laptop.Thole("session", "list"), "box:a\t", "conflicts with session b in new.txt; uncommitted work")
}
