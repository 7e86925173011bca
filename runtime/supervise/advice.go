package supervise

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// Advice returns what the server is granted and the config that would grant it more, if its
// sandbox may have caused a failure, and otherwise "". The failure is the server's own
// words, about work that began at the given time.
func (l *Launch) Advice(failure string, began time.Time) string {
	c := l.confined
	if c == nil {
		return ""
	}
	granted := l.server.Sandbox
	var refused, settings, hosts []string
	for _, r := range c.refusals.behind(failure, began) {
		refused = append(refused, "connect to "+r.String())
		if r.reason != "" {
			refused[len(refused)-1] += " (" + r.reason + ")"
		}
		if !r.granted {
			hosts = append(hosts, r.String())
		}
	}
	if hosts != nil {
		settings = append(settings, "network = "+hclList(granted.Network, hosts...))
	}
	denied, unexplained := l.deniedFile(failure)
	switch path := denied.path; {
	case denied.toWrite:
		refused = append(refused, "write "+path)
		setting := "write = " + hclList(granted.Write, l.portable(path))
		if denied.toCreate {
			setting += " # create it first"
		}
		settings = append(settings, setting)
		if c.places.exposedBy(path) != "" && !granted.AllowProtectedWrites {
			settings = append(settings, "allow_protected_writes = true # it could then lift its own limits")
		}
	case path != "":
		refused = append(refused, "read "+path)
		settings = append(settings, "read = "+hclList(granted.Read, l.portable(path))+" # or write, to let it change that")
	}

	var advice string
	switch {
	case refused != nil:
		advice = fmt.Sprintf("Its sandbox does not let it %s. %s", strings.Join(refused, " or "), describe(granted))
		if settings != nil {
			advice += " If you trust it with that, merge this into the config and build again:\n" + l.configBlock(settings...)
		}
	case unexplained:
		advice = fmt.Sprintf("Its sandbox may be the cause. %s No grant opens a unix socket, or lets it listen while its network is limited. "+
			"To run it unconfined, merge this into the config and build again:\n%s", describe(granted), l.configBlock("enabled = false"))
	}
	return text.Block(l.Redact(advice))
}

func describe(granted *ir.Sandbox) string {
	network := "an open network"
	if granted.Network != nil {
		network = "network = " + hclList(granted.Network)
	}
	return fmt.Sprintf("Besides the defaults it has read = %s, write = %s and %s.", hclList(granted.Read), hclList(granted.Write), network)
}

// withAdvice adds to an error the Advice for a failure of the whole process.
func (l *Launch) withAdvice(err error, failure string) error {
	if advice := l.Advice(failure, time.Time{}); advice != "" {
		return fmt.Errorf("%w\n%s", err, advice)
	}
	return err
}

// portable returns a real path as a config would write it.
func (l *Launch) portable(path string) string {
	workspace, _ := l.confined.places.resolve(l.folders[template.Workspace])
	switch home := l.confined.places.home; {
	case ir.Covers(workspace, path) && !ir.Covers(workspace, home):
		return template.Join(template.Ref(template.Workspace), template.Literal(path[len(workspace):])).String()
	case ir.Covers(home, path) && home != "/":
		return template.Join(template.Ref(template.Home), template.Literal(path[len(home):])).String()
	}
	return template.Literal(path).String()
}

// configBlock returns the HCL that puts settings in this server's own sandbox block.
func (l *Launch) configBlock(settings ...string) string {
	within := func(header string, body []string) []string {
		lines := []string{header + " {"}
		for _, line := range body {
			lines = append(lines, "  "+line)
		}
		return append(lines, "}")
	}
	lines := within(l.owner.Kind.Block(l.owner.Key), within("sandbox", settings))
	if l.owner.Bundle != "" {
		lines = within(fmt.Sprintf("bundle %q", l.owner.Bundle), lines)
	}
	return "  " + strings.Join(lines, "\n  ")
}

// hclList returns the HCL of a list of grants with more added.
func hclList[T fmt.Stringer](granted []T, more ...string) string {
	var values []string
	for _, grant := range granted {
		values = append(values, grant.String())
	}
	values = append(values, more...)
	for i, value := range values {
		values[i] = strings.ReplaceAll(strconv.Quote(value), "%{", "%%{")
	}
	return "[" + strings.Join(values, ", ") + "]"
}
