package catalog

import (
	"maps"
	"path"
	"slices"

	"thole/internal/api"
	"thole/internal/project"
)

// readPackages adds the scripts of package.json to set. A workspace's scripts are named DIR#SCRIPT.
func readPackages(set *taskSet, d *disk) {
	packages := d.packages()
	if set.dir != d.root {
		packages = project.ReadPackages(set.dir)
	}
	for _, err := range packages.Mistakes {
		set.addMistake(project.Below(d.rel(set.dir), err))
	}
	for _, dir := range packages.Dirs {
		d.dirs[resolve(set.dir, dir)] = true
	}
	for _, p := range packages.All {
		prefix := ""
		if p.Dir != "." {
			prefix = p.Dir + "#"
		}
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			script := p.Scripts[name]
			t := &Task{
				Task:  api.Task{Description: script, File: path.Join(d.rel(set.dir), p.Dir, "package.json")},
				local: prefix + name, Dir: resolve(set.dir, p.Dir), Script: script, commands: []string{script},
				argv: func(args []string) []string { return packages.Manager.Run(name, args...) },
			}
			if (prefix != "" || set.app != "") && p.Name != "" {
				t.aliases = []string{p.Name + "#" + name}
			}
			for _, hook := range []string{"pre" + name, "post" + name} {
				if _, ok := p.Scripts[hook]; ok {
					t.Needs = append(t.Needs, prefix+hook)
				}
			}
			set.add(t)
		}
	}
}
