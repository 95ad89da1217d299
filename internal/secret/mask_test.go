package secret

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func maskerOf(secrets ...string) *Masker {
	var values []value
	for _, secret := range secrets {
		for _, form := range formsOf(secret) {
			if v, ok := newValue("salt", "", form); ok {
				values = append(values, v)
			}
		}
	}
	return newMasker("salt", values)
}

// remembered returns m as a later daemon would have it, with fingerprints only.
func remembered(m *Masker) *Masker {
	var values []value
	for _, v := range m.values {
		values = append(values, value{fingerprint: v.fingerprint})
	}
	return newMasker(m.salt, values)
}

func TestText(t *testing.T) {
	m := maskerOf("hunter2-xyzzy", "xyzzy-plugh", "open sesame now", `it's"p@ss/w`, "kra$ken77#tail", "first-line\nsecond-line")
	for text, want := range map[string]string{
		"psql -phunter2-xyzzy; hunter2-xyzzy":   "psql -p***; ***",
		"hunter2-xyzzy-plugh":                   "***",
		"hunter2-xyzz hunter2 -xyzzy":           "hunter2-xyzz hunter2 -xyzzy",
		"a \x1b[31mhunt\x1b[0mer2-xyzzy b":      "a \x1b[31m***\x1b[0m b",
		"a hunter  \r\n   2-xyzzy b":            "a ***\r\n b",
		"\x1b]0;hunter2-xyzzy\a":                "\x1b]0;***\a",
		"open sesame\nnow, open  sesame now":    "***\n, ***",
		`{"a":"it's\"p@ss/w"} 'it'\''s"p@ss/w'`: `{"a":"***"} '***'`,
		"db://u:it%27s%22p%40ss%2Fw@h":          "db://u:***@h",
		"aHVudGVyMi14eXp6eQ==":                  "***==",
		"make says kraen77, sh says kra#tail":   "make says ***, sh says ***",
		`second-line first-line\nsecond-line`:   `*** ***\n***`,
	} {
		for _, m := range []*Masker{m, remembered(m)} {
			if got := m.Text(text); got != want {
				t.Errorf("%q became %q, want %q", text, got, want)
			}
		}
	}
}

func TestACutLeavesNoPieceOfAValue(t *testing.T) {
	m := maskerOf("hunter2-xyzzy")
	for _, c := range [][2]string{
		{m.Shortened("a hunter2… b"), "a ***… b"},
		{m.Shortened("hunte…xyzzy b"), "***…*** b"},
		{m.Shortened("a hunter"), "a hunter"},
		{m.Part("2-xyzzy and hunter\n", true, true), "*** and ***\n"},
		{m.Part("2-xyzzy and hunter", false, false), "2-xyzzy and hunter"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAStreamMasksTheSameHoweverItIsSplit(t *testing.T) {
	m := maskerOf("hunter2-xyzzy", "xyzzy-plugh", "abababab")
	word := rapid.SampledFrom([]string{"hunter2-", "xyzzy", "-plugh", "hunter2-xyzzy", "abab", "h", " ", "\r\n", "\x1b[1;31m", "\x1b", "é"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(word).Draw(t, "words"), "")
		var got strings.Builder
		s := NewStream(func() *Masker { return m }, func(p []byte, _ int64) error { got.Write(p); return nil })
		s.holdTime = time.Hour
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "length")
			if err := s.Add([]byte(rest[:n]), 0); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := s.Flush(); err != nil || got.String() != m.Text(text) {
			t.Fatalf("%q became %q, want %q (%v)", text, got.String(), m.Text(text), err)
		}
	})
}

func TestAStreamShowsAQuestionButNeverHalfAValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := maskerOf("hunter2-xyzzy")
		var got string
		var position int64
		s := NewStream(func() *Masker { return m }, func(p []byte, next int64) error { got, position = got+string(p), next; return nil })
		for _, step := range []struct {
			piece, want    string
			next, position int64
		}{
			{"press h", "press h", 7, 7},
			{"unter", "", 12, 7},
			{"2-xyzzy!", "***!", 20, 20},
			{" hunt", " ", 25, 21},
			{"ing.", "hunting.", 29, 29},
			{"r2-xyzzy.", "***.", 500, 500}, // Output was lost before this piece.
		} {
			got = ""
			if err := s.Add([]byte(step.piece), step.next); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute) // The clock is synctest's.
			synctest.Wait()
			if got != step.want || position != step.position {
				t.Errorf("after %q: got %q up to %d, want %q up to %d", step.piece, got, position, step.want, step.position)
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	m := maskerOf("hunter2-xyzzy", "sk_live_4eC39HqLyjWDarjtT1zdp7dc", "open sesame now")
	text := strings.Repeat("ok  \tshop/internal/cart\t0.012s \x1b[32mcoverage\x1b[0m: 81.5% of statements\n", 30000) + "hunter2-xyzzy"
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		m.Text(text)
	}
}
