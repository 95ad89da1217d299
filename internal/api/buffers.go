package api

// Buffers lists the files that the editors have open below a session's directory. Its paths are relative to that directory.
type Buffers struct {
	// Unsaved is sorted by path. A file is listed once for each window in which it is unsaved.
	Unsaved []UnsavedBuffer
	// Open lists the open files, saved or not.
	Open []string
	// Unchecked describes each editor that could not be asked, and so may have more unsaved files.
	Unchecked []string
	// Uncopied lists the unsaved buffers whose text should have been copied, but could not be read.
	Uncopied []string
}

// An UnsavedBuffer is a file with changes that only an editor has.
type UnsavedBuffer struct {
	Path string
	// Version changes whenever the text does.
	Version string
}
