package shellenv

import "testing"

func TestTheShellInAnAccountRecord(t *testing.T) {
	for record, want := range map[string]string{
		"me:x:1000:1000:Me,,,:/home/me:/usr/bin/fish\n":   "/usr/bin/fish",
		"me:********:501:20::0:0:Me:/Users/me:/bin/zsh\n": "/bin/zsh",
		"": "",
	} {
		if got := shellIn(record); got != want {
			t.Errorf("%q: %q, want %q", record, got, want)
		}
	}
}
