package share

import (
	"slices"
	"testing"

	"thole/internal/api"
)

func TestTheOldestSharesMakeRoom(t *testing.T) {
	films := func(folders ...string) (shares []api.Share) {
		for _, folder := range folders {
			shares = append(shares, api.Share{Path: "/copies/" + folder + "/film.mp4", Size: api.MaxShare})
		}
		return shares
	}
	secret := []api.Share{{Path: "/shop/.env", Size: api.MaxShare}}
	for _, c := range []struct {
		name    string
		shares  []api.Share
		count   int
		folders []string
	}{
		{"within the limits", films("a", "b", "c", "d", "e"), 0, nil},
		{"too large", films("a", "b", "c", "d", "e", "f"), 1, []string{"/copies/a"}},
		{"one content counts once", films("a", "a", "a", "a", "a", "a", "b"), 0, nil},
		{"a later share keeps its copy", films("f", "a", "b", "c", "d", "e", "f"), 2, []string{"/copies/a"}},
		{"too many", slices.Repeat(films("a"), maxShares+2), 2, nil},
		{"an original is never erased", slices.Concat(secret, slices.Repeat(films("a"), maxShares)), 1, nil},
	} {
		if count, folders := surplus(c.shares, "/copies"); count != c.count || !slices.Equal(folders, c.folders) {
			t.Errorf("%s: %d shares and the folders %q go", c.name, count, folders)
		}
	}
}
