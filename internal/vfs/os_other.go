//go:build !linux

package vfs

// StartWriteback does nothing: only Linux takes the hint.
func (osFile) StartWriteback(_, _ int64) {}
