// Package interpreter says which environment of a Python tree an interpreter is. The
// gateway asks before it unpacks a tree, and the tree's bootstrap asks when a host runs it.
package interpreter

import _ "embed" // for Probe

// Probe is a Python program that prints two lines: the environment that runs it, in the
// form of ir.Packages.Environments, and the path of the interpreter itself.
//
//go:embed probe.py
var Probe string
