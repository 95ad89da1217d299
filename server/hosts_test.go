package server

import (
	"context"
	"fmt"
	"os"
	"testing"

	"thole/internal/api"
	"thole/server/remote"
	"thole/test/harness"
)

func TestAPathFromAnotherMachine(t *testing.T) {
	h := harness.New(t)
	shop := h.Repo("shop", nil)
	s := built(t, h)
	userHome, caller := os.Getenv("HOME"), api.Caller{Via: api.ViaLink}
	for _, method := range []string{string(api.TrustSet), string(api.TrustSteps)} {
		r := s.routes[method]
		r.operation = func(_ context.Context, call api.Call, params any) (any, error) {
			return params.(api.TrustParams).Project + " in " + call.Dir, nil
		}
		s.routes[method] = r
		for path, want := range map[string]string{
			".":      ". in " + shop.Dir,
			"../x":   "../x in " + shop.Dir,
			"~/blog": userHome + "/blog in " + userHome,
			"blog":   "blog in " + userHome,
			".blog":  ".blog in " + userHome,
		} {
			p := &peer{s: s, caller: caller, place: remote.Place{Project: shop.Dir}}
			got, err := p.dispatch(t.Context(), caller, method, fmt.Appendf(nil, `{"project":%q}`, path), nil)
			if err != nil || got != want {
				t.Errorf("%s of %q: %v, %v; want %q", method, path, got, err, want)
			}
		}
	}
}
