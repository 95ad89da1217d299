package main

// peekPipe fails, because macOS cannot look into a pipe.
func peekPipe([]byte) (n int, ok bool) { return 0, false }
