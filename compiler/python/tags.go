package python

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/ir"
)

// oldestMacOS is the oldest release that wheels must run on.
const oldestMacOS = 13

// target is a platform in the words of uv and of wheels.
type target struct {
	triple string
	// tags are the platform tags of the wheels that run on it, best first.
	tags []string
}

// targets has each platform that uv can resolve for.
var targets = map[string]target{
	"linux/amd64":   {"x86_64-manylinux_2_28", linuxTags("x86_64", 28)},
	"linux/arm64":   {"aarch64-manylinux_2_28", linuxTags("aarch64", 28)},
	"linux/riscv64": {"riscv64-unknown-linux", linuxTags("riscv64", 39)},
	"darwin/amd64":  {"x86_64-apple-darwin", macTags("x86_64", "intel", "fat64", "fat32", "universal2", "universal")},
	"darwin/arm64":  {"aarch64-apple-darwin", macTags("arm64", "universal2")},
	"windows/amd64": {"x86_64-pc-windows-msvc", []string{"win_amd64"}},
	"windows/arm64": {"aarch64-pc-windows-msvc", []string{"win_arm64"}},
	"windows/386":   {"i686-pc-windows-msvc", []string{"win32"}},
}

// linuxTags returns the tags for a processor with glibc 2.minor.
func linuxTags(processor string, minor int) (tags []string) {
	aliases := map[int]string{17: "manylinux2014_", 12: "manylinux2010_", 5: "manylinux1_"}
	for ; minor >= 5; minor-- {
		tags = append(tags, fmt.Sprintf("manylinux_2_%d_%s", minor, processor))
		if alias, ok := aliases[minor]; ok {
			tags = append(tags, alias+processor)
		}
	}
	return append(tags, "linux_"+processor)
}

func macTags(formats ...string) (tags []string) {
	add := func(major, minor int) {
		for _, format := range formats {
			tags = append(tags, fmt.Sprintf("macosx_%d_%d_%s", major, minor, format))
		}
	}
	for major := oldestMacOS; major > 10; major-- {
		add(major, 0)
	}
	for minor := 16; minor >= 4; minor-- {
		add(10, minor)
	}
	return tags
}

// interpreterTags returns the pairs of a Python tag and an ABI tag that a version of
// CPython runs, best first.
func interpreterTags(version string) []string {
	minor := release(version)[1]
	tags := []string{fmt.Sprintf("cp3%d-cp3%[1]d", minor), fmt.Sprintf("cp3%d-abi3", minor), fmt.Sprintf("cp3%d-none", minor)}
	for older := minor - 1; older >= 2; older-- {
		tags = append(tags, fmt.Sprintf("cp3%d-abi3", older))
	}
	tags = append(tags, fmt.Sprintf("py3%d-none", minor), "py3-none")
	for older := minor - 1; older >= 0; older-- {
		tags = append(tags, fmt.Sprintf("py3%d-none", older))
	}
	return tags
}

// wheelName is what a wheel's file name says of it.
type wheelName struct {
	project, version string
	build            int
	// A wheel runs with any combination of these tags.
	pythons, abis, platforms []string
}

var wheelFileName = regexp.MustCompile(`^([\w.]+)-([\w.+!]+)(?:-(\d+)[\w.]*)?-([\w.]+)-([\w.]+)-([\w.]+)\.whl$`)

func parseWheelName(file string) (wheelName, bool) {
	m := wheelFileName.FindStringSubmatch(file)
	if m == nil {
		return wheelName{}, false
	}
	build, _ := strconv.Atoi(m[3]) // Most have none.
	return wheelName{ir.NormalizePythonName(m[1]), m[2], build, strings.Split(m[4], "."), strings.Split(m[5], "."), strings.Split(m[6], ".")}, true
}

// bestWheel returns the wheel that an installer would choose in an environment: the one
// with the most specific tags, and of equals the latest build.
func bestWheel(wheels []ir.Wheel, env environment) (best ir.Wheel, found bool) {
	interpreters, platforms := interpreterTags(env.version), slices.Concat(targets[env.platform].tags, []string{"any"})
	var bestRank []int
	for _, w := range wheels {
		name, _ := parseWheelName(w.File) // Any other name has no tags.
		platform := slices.IndexFunc(platforms, func(tag string) bool { return slices.Contains(name.platforms, tag) })
		interpreter := slices.IndexFunc(interpreters, func(pair string) bool {
			python, abi, _ := strings.Cut(pair, "-")
			return slices.Contains(name.pythons, python) && slices.Contains(name.abis, abi)
		})
		if platform < 0 || interpreter < 0 {
			continue
		}
		// A wheel for any platform comes after all of those for this one.
		rank := []int{platform / (len(platforms) - 1), interpreter, platform, -name.build}
		if !found || cmp.Or(slices.Compare(rank, bestRank), strings.Compare(w.File, best.File)) < 0 {
			best, bestRank, found = w, rank, true
		}
	}
	return best, found
}
