package catalog

import (
	"maps"
	"path"
	"slices"

	"thole/internal/api"
	"thole/internal/project"
)

// readPackages enters the scripts of package.json, and those of a workspace as DIR#SCRIPT.
func readPackages(b *book, d *disk) {
	packages := d.packages()
	if b.dir != d.root {
		packages = project.ReadPackages(b.dir)
	}
	for _, err := range packages.Mistakes {
		b.note(err)
	}
	for _, dir := range packages.Dirs {
		d.dirs[resolve(b.dir, dir)] = true
	}
	for _, p := range packages.All {
		prefix := ""
		if p.Dir != "." {
			prefix = p.Dir + "#"
		}
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			script := p.Scripts[name]
			t := &Task{
				Task:  api.Task{Description: script, File: path.Join(p.Dir, "package.json")},
				local: prefix + name, Dir: resolve(b.dir, p.Dir), Script: script, commands: []string{script},
				argv: func(args []string) []string { return packages.Manager.Run(name, args...) },
			}
			if prefix != "" && p.Name != "" {
				t.aliases = []string{p.Name + "#" + name}
			}
			for _, hook := range []string{"pre" + name, "post" + name} {
				if _, ok := p.Scripts[hook]; ok {
					t.Needs = append(t.Needs, prefix+hook)
				}
			}
			b.add(t)
		}
	}
}
