package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/go-sourcemap/sourcemap"

	"thole/internal/text"
)

const (
	maxSourceMap = 32 << 20
	mappingLimit = 5 * time.Second
)

// A position is one call of a stack. Lines and columns count from 1.
type position struct {
	function     string
	url          string
	line, column int
}

func (p position) String() string {
	place := fmt.Sprintf("%s:%d:%d", text.Shorten(shownURL(p.url), 200), p.line, p.column)
	if p.function != "" {
		place += " in " + text.Shorten(p.function, 60)
	}
	return text.Line(place)
}

// projectCalls leaves out the calls in dependencies, unless there are no others.
func projectCalls(stack []position) []position {
	if own := slices.DeleteFunc(slices.Clone(stack), func(p position) bool { return strings.Contains(p.url, "node_modules") }); len(own) > 0 {
		return own
	}
	return stack
}

// mapStacks translates the stacks' positions to positions in their source files. A position without a source map is
// left unchanged.
func (t *turn) mapStacks(entries []*entry) {
	if read(t.b, func() bool { return t.dialog != nil }) {
		return
	}
	type place struct {
		from    *target
		scripts *loadedScripts
	}
	byPlace := map[place]map[string][]*position{}
	for _, e := range entries {
		if e.mapped || len(e.stack) == 0 {
			continue
		}
		e.stack, e.mapped = projectCalls(e.stack), true
		at := place{e.from, e.scripts}
		if byPlace[at] == nil {
			byPlace[at] = map[string][]*position{}
		}
		for i, p := range e.stack {
			byPlace[at][p.url] = append(byPlace[at][p.url], &e.stack[i])
		}
	}
	ctx, cancel := context.WithTimeout(t.ctx, mappingLimit)
	defer cancel()
	dir := t.dir()
	for at, byScript := range byPlace {
		mapURLs := map[string]string{}
		if read(t.b, func() bool { return t.scripts == at.scripts }) {
			mapURLs = t.sourceMapURLs(ctx, at.from, byScript)
		}
		gone := slices.DeleteFunc(slices.Collect(maps.Keys(byScript)), func(script string) bool {
			_, running := mapURLs[script]
			return running
		})
		maps.Copy(mapURLs, t.formerMapURLs(ctx, at.scripts, gone))
		for script, mapURL := range mapURLs {
			sources, err := t.sourceMap(ctx, script, mapURL)
			if err != nil {
				continue
			}
			for _, p := range byScript[script] {
				if source, line, column, ok := original(sources, p); ok {
					p.url, p.line, p.column = projectPath(dir, source), line, column+1
				}
			}
		}
	}
}

// original looks up a position in a source map. It recovers from a panic, because the map comes from
// the page and the library does not check its indexes.
func original(sources *sourcemap.Consumer, p *position) (source string, line, column int, ok bool) {
	defer func() { ok = recover() == nil && ok && source != "" }()
	source, _, line, column, ok = sources.Source(p.line, p.column-1)
	return source, line, column, ok
}

// sourceMapURLs returns the URLs of the wanted scripts' source maps, and "" for a running script that has
// none. Turning the debugger on makes it list every script, including those from eval. It is turned off again
// at once, because it slows the page down.
func (t *turn) sourceMapURLs(ctx context.Context, from *target, wanted map[string][]*position) map[string]string {
	found := map[string]string{}
	t.b.locked(func() {
		from.onScript = func(script, mapURL string) {
			if wanted[script] != nil {
				found[script] = cmp.Or(mapURL, found[script])
			}
		}
	})
	t.process.Post(from.session, proto.DebuggerEnable{})
	if (proto.DebuggerDisable{}).Call(t.process.On(ctx, from.session)) != nil {
		t.process.Post(from.session, proto.DebuggerDisable{})
	}
	t.b.locked(func() { from.onScript = nil })
	return found
}

// sourceMap reads a script's map: inline, from the session's directory, or from the script's own server.
func (t *turn) sourceMap(ctx context.Context, script, mapURL string) (_ *sourcemap.Consumer, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("malformed source map")
		}
	}()
	if mapURL == "" {
		return nil, errors.New("the script has no source map")
	}
	var data []byte
	if header, content, _ := strings.Cut(mapURL, ","); strings.HasPrefix(header, "data:") {
		if strings.HasSuffix(header, ";base64") {
			data, err = base64.StdEncoding.DecodeString(content)
		} else {
			content, err = url.PathUnescape(content)
			data = []byte(content)
		}
		mapURL, _, _ = strings.Cut(script, "?")
	} else {
		mapURL, data, err = t.fetchMap(ctx, script, mapURL)
	}
	if err != nil {
		return nil, err
	}
	return sourcemap.Parse(mapURL, data)
}

func (t *turn) fetchMap(ctx context.Context, script, reference string) (address string, data []byte, err error) {
	base, err := url.Parse(script)
	if err != nil {
		return "", nil, err
	}
	u, err := base.Parse(reference)
	if err != nil || u.Scheme != base.Scheme || u.Host != base.Host {
		return "", nil, errors.New("the source map is on another server")
	}
	data, _, err = t.loadResource(ctx, u.String())
	return u.String(), data, err
}

// loadResource reads a script or a source map, from the session's directory or with the page's cookies.
func (t *tab) loadResource(ctx context.Context, address string) (data []byte, headers proto.NetworkHeaders, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, nil, err
	}
	if u.Scheme == "file" {
		file, err := t.profile.b.allowedFile(t.dir(), u.Path)
		if err != nil {
			return nil, nil, err
		}
		data, err = os.ReadFile(file)
		return data, nil, err
	}
	client := t.process.On(ctx, t.session)
	got, err := proto.NetworkLoadNetworkResource{
		FrameID: t.topFrame(), URL: address, Options: &proto.NetworkLoadNetworkResourceOptions{DisableCache: true, IncludeCredentials: true},
	}.Call(client)
	if err != nil || !got.Resource.Success {
		return nil, nil, errors.New("the file did not load")
	}
	defer t.process.Post(t.session, proto.IOClose{Handle: got.Resource.Stream})
	for len(data) < maxSourceMap {
		part, err := proto.IORead{Handle: got.Resource.Stream}.Call(client)
		if err != nil {
			return nil, nil, err
		}
		if !part.Base64Encoded {
			data = append(data, part.Data...)
		} else if data, err = base64.StdEncoding.AppendDecode(data, []byte(part.Data)); err != nil {
			return nil, nil, err
		}
		if part.EOF {
			return data, got.Resource.Headers, nil
		}
	}
	return nil, nil, errors.New("the file is too large")
}

// projectPath returns a source file's path relative to the session's directory. A bundler's paths are
// relative to its own root, which may be up to two folders down. If the file is not found, its name is
// returned unchanged.
func projectPath(dir, source string) string {
	name := source
	if u, err := url.Parse(source); err == nil && u.Path != "" {
		name = u.Path
	}
	name = strings.TrimPrefix(path.Clean("/"+strings.TrimPrefix(name, "/@fs")), "/")
	if inside, ok := strings.CutPrefix("/"+name, dir+"/"); ok {
		return inside
	}
	escaped := strings.NewReplacer(`\`, `\\`, `[`, `\[`, `*`, `\*`, `?`, `\?`).Replace(name)
	for _, above := range []string{"", "*/", "*/*/"} {
		found, _ := fs.Glob(os.DirFS(dir), above+escaped)
		found = slices.DeleteFunc(found, func(each string) bool { return strings.HasPrefix(each, "node_modules/") })
		if len(found) == 1 {
			return filepath.FromSlash(found[0])
		} else if len(found) > 1 {
			break
		}
	}
	return name
}
