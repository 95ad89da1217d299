package spool

import "os"

// splice moves nothing, because macOS has no such call.
func splice(int, *os.File, int64, int) int { return 0 }
