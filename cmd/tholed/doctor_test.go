package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/health"
)

func TestTheDoctorWarnsOfASnap(t *testing.T) {
	browser := filepath.Join(t.TempDir(), "chromium-browser")
	if err := os.WriteFile(browser, []byte("#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if found := diagnoseBrowser(t.Context(), browser, nil); found.Verdict != health.Note || !strings.Contains(found.Detail, "is a snap") {
		t.Errorf("the finding is %+v", found)
	}
}
