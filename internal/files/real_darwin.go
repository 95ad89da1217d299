package files

// KnownReal is always false on macOS, so the caller must look at each part of the path for symbolic links.
func KnownReal(string) bool { return false }
