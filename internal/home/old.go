package home

import "thole/internal/environ"

// SystemPath is [environ.SystemPath].
const SystemPath = environ.SystemPath

// Getenv is [environ.Get].
func Getenv(env []string, name string) string { return environ.Get(env, name) }

// Inherit is [environ.Inherit].
func Inherit(names ...string) []string { return environ.Inherit(names...) }
