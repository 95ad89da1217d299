package devserver

import "testing"

func TestWhichLinesReportAnError(t *testing.T) {
	for line, want := range map[string]bool{
		"9:01:02 AM [vite] Internal server error: Failed to resolve import": true,
		"TypeError: x is not a function":                                    true,
		"src/a.ts(3,1): error TS2554: Expected 1 arguments":                 true,
		"./main.go:3:7: undefined: x":                                       true,
		"error[E0308]: mismatched types":                                    true,
		"panic: nil map":                                                    true,
		"Found 1 error in src/a.ts:3":                                       false,
		"Found 0 errors. Watching for file changes.":                        false,
		"GET /error 200":                                                    false,
		"[vite] hmr update /src/ErrorPage.tsx":                              false,
		"a.c:1:2: warning: unused":                                          false,
		"12 | } catch (error: unknown) {":                                   false,
	} {
		if reportsError(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}
