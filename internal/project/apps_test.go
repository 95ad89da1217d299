package project

import "testing"

func TestEachAppIsInstalled(t *testing.T) {
	for _, c := range []struct {
		files fileSet
		want  string
	}{
		{fileSet{"apps/my web/package.json": "{}", "apps/my web/yarn.lock": "", "backend/uv.lock": ""},
			"(cd 'apps/my web' && yarn install --frozen-lockfile) && (cd backend && uv sync --frozen)"},
		{fileSet{"package.json": `{"workspaces": ["packages/*"]}`, "package-lock.json": "", "packages/a/package.json": "{}",
			"packages/a/package-lock.json": "", "packages/a/poetry.lock": "", "site/package.json": "{}", "site/bun.lock": ""},
			"npm ci && (cd packages/a && poetry install) && (cd site && bun install --frozen-lockfile)"},
		{fileSet{"examples/a/Gemfile.lock": "", "test/Gemfile.lock": "", "vendor/a/composer.lock": "", "e2e-fixtures/uv.lock": "",
			"lib/.git": "", "lib/uv.lock": "", ".cache/uv.lock": "", "docs/requirements.txt": "sphinx\n"}, ""},
		{fileSet{"-api/mix.lock": "", "-api/deps/a/mix.lock": ""}, "(cd ./-api && mix deps.get)"},
		{fileSet{"requirements.txt": "FastAPI==0.115\r\n"},
			"python3 -m venv .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install -r requirements.txt"},
	} {
		if got := JoinInstalls(Installs(c.files.dir(t))); got != c.want {
			t.Errorf("%v:\ngot  %s\nwant %s", c.files, got, c.want)
		}
	}
}
