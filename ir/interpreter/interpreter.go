// Package interpreter reads the names of a Python tree's environments, such as
// "linux/amd64/3.12", and finds out which of them an interpreter is.
package interpreter

import _ "embed" // for Probe

// Probe is a Python program that prints two lines: the environment that runs it, and the
// path of the interpreter itself. The gateway runs it before it unpacks a tree, and the
// tree's bootstrap when a host starts that.
//
//go:embed probe.py
var Probe string
