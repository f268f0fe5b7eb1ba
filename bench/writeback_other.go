//go:build !linux

package main

import "os"

// startWriteback does nothing: only Linux takes the hint.
func startWriteback(*os.File, int64, int64) error { return nil }
