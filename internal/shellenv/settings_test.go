package shellenv

import (
	"testing"

	"thole/internal/api"
)

func TestACommandLoosensTheSettingsAndAnEditorReplacesThem(t *testing.T) {
	settings := func(umask, nice int, files, core uint64) api.ProcessSettings {
		return api.ProcessSettings{Umask: umask, Nice: nice, Limits: map[string]api.ResourceLimit{
			"n": {Soft: files, Hard: 4096}, "c": {Soft: core, Hard: 4096}}}
	}
	s := NewSettings(t.Context(), settings(0o77, 10, 64, 0))
	for _, step := range []struct {
		name         string
		isEditor     bool
		client, want api.ProcessSettings
	}{
		{"an editor", true, settings(0o22, 2, 256, 0), settings(0o22, 2, 256, 0)},
		{"a confined command", false, settings(0o27, 19, 32, 100), settings(0o27, 2, 256, 100)},
		{"a freer command", false, settings(0o22, 0, 1024, 0), settings(0o22, 0, 1024, 0)},
		{"a confined editor", true, settings(0o22, 0, 512, 0), settings(0o22, 0, 512, 0)},
	} {
		if !s.WouldRefresh(step.client, step.isEditor) {
			t.Errorf("%s would change nothing", step.name)
		}
		s.Refresh(step.client, step.isEditor)
		if got := s.Get(); !got.Equal(step.want) || s.WouldRefresh(step.client, step.isEditor) {
			t.Errorf("after %s the settings are %v, not %v", step.name, got, step.want)
		}
	}
}
