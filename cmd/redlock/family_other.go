//go:build unix && !linux

package main

// otherGroups finds none, as there is no /proc to search.
func (family) otherGroups() []int { return nil }
