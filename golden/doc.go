// Package golden tests bundlec from outside, through its real binaries.
//
// Each folder of cases/ has a project in in/ and the results of building it in
// want/. Each file of scripts/ is a terminal session in testscript's language.
// "make golden" rewrites the expected results of both; read the diff before
// committing it.
package golden
