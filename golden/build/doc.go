// Package build tests the promises of a build that one run cannot show: the same
// bytes everywhere, and a whole result whatever goes wrong.
package build
