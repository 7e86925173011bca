package sbom

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/text"
)

// Fetches returns the launcher that a command line is, such as "docker run", and what it downloads.
type Fetches func(command string, args []string) (launcher string, names []string)

// addUnvendored lists the servers that have no vendored packages, and returns those that are
// remote. It reads the lock, in which credentials are already hidden.
func (b bill) addUnvendored(lock *lockfile.Lock, fetches Fetches) (services []service, compositions []composition) {
	var unknown []string
	for _, s := range lock.AllServers() {
		if s.Packages != nil {
			continue
		}
		user, ref, name := serverRefs(s.Kind, s.Bundle, s.Key)
		unknown = append(unknown, ref)
		if s.MCP != nil && s.MCP.URL != "" {
			services = append(services, remoteService(ref, name, s.MCP))
			b.uses[user] = append(b.uses[user], ref)
			continue
		}
		launcher, fetched := fetches(s.Command, s.Args)
		b.add(user, component{Ref: ref, Type: "application", Name: name, Properties: properties("command", s.Command, "launcher", launcher)})
		for _, request := range fetched {
			c := fetchedComponent(launcher, request)
			b.add(ref, c)
			unknown = append(unknown, c.Ref)
		}
	}
	if unknown != nil {
		compositions = []composition{{Aggregate: "unknown", Dependencies: slices.Compact(slices.Sorted(slices.Values(unknown)))}}
	}
	return services, compositions
}

// serverRefs returns the references of a server and of what declares it, and its name.
func serverRefs(kind ir.Kind, bundle, key string) (user, ref, name string) {
	user, name = rootRef, ir.Qualified(bundle, key)
	if bundle != "" {
		user = bundleRef(bundle)
	}
	return user, string(kind) + ":" + name, name
}

func remoteService(ref, name string, s *lockfile.MCPServer) service {
	remote, unknown := service{Ref: ref, Name: name, TrustBoundary: true}, "version, hash"
	if address := endpoint(s.URL); validURL.MatchString(address) {
		remote.Endpoints = []string{address}
	} else { // A variable decides it.
		unknown = "endpoint, " + unknown
	}
	remote.Properties = properties("transport", s.Transport, "unknown", unknown)
	return remote
}

var (
	urlParts  = text.LazyRegexp(`^(\w+://)(?:[^/]*@)?([^/?#]*)([^?#]*)`)
	plainWord = text.LazyRegexp(`^[a-z._-]{0,20}\d{0,2}$`)
)

// endpoint returns a URL without what may be a key. A bill travels further than a lock, and
// some services put the key in the path, so only the plain words of a path stay.
func endpoint(address string) string {
	parts := urlParts().FindStringSubmatch(address)
	if parts == nil {
		return ""
	}
	segments := strings.Split(parts[3], "/")
	for i, segment := range segments {
		if !plainWord().MatchString(segment) {
			segments[i] = redact.Placeholder
		}
	}
	return parts[1] + parts[2] + strings.Join(segments, "/")
}

var (
	imageParts   = text.LazyRegexp(`^(?:([\w-]+[.:][\w.:-]+|localhost)/)?([\w./-]+)(?::([\w.-]+))?(?:@(sha256:[0-9a-f]{64}))?$`)
	packageParts = text.LazyRegexp(`^(@?\w[\w./-]*)(?:\[.*\])?(?:==(\d[\w.+!-]*)$|@(v?\d+\.\d+\.\d[\w.+!-]*)$|$|[@=<>~! ])`)

	// purlTypes has the package URL's type for a launcher's first word.
	purlTypes = map[string]string{
		"uvx": "pypi", "uv": "pypi", "pipx": "pypi", "go": "golang", "dnx": "nuget", "dotnet": "nuget",
		"npx": "npm", "npm": "npm", "bunx": "npm", "bun": "npm", "pnpx": "npm", "pnpm": "npm", "yarn": "npm",
	}
)

// fetchedComponent describes what a launcher downloads, as far as its request tells.
func fetchedComponent(launcher, request string) component {
	program, _, _ := strings.Cut(launcher, " ")
	c := component{Type: "application", Name: redact.URLs(request)}
	c.Ref = "fetched:" + program + ":" + c.Name
	image, pkg := imageParts().FindStringSubmatch(request), packageParts().FindStringSubmatch(request)
	purlType := purlTypes[program]
	if name, ok := strings.CutPrefix(request, "npm:"); ok { // This is how Deno names a package of npm's.
		purlType, pkg = "npm", packageParts().FindStringSubmatch(name)
	}
	switch {
	case (program == "docker" || program == "podman") && image != nil:
		c.Type, c.Name, c.Version, c.Hashes = "container", image[2], cmp.Or(image[3], image[4]), integrityHash(image[4])
		c.PURL = packageURL("docker", c.Name, cmp.Or(image[4], image[3]))
		if image[1] != "" {
			c.PURL += "?repository_url=" + url.QueryEscape(image[1])
		}
	case purlType != "" && pkg != nil && !strings.Contains(request, "://") && isPackageName(purlType, pkg[1]):
		c.Name, c.Version = pkg[1], cmp.Or(pkg[2], pkg[3])
		c.PURL = packageURL(purlType, c.Name, c.Version)
	}
	unknown := ""
	if c.Version == "" {
		unknown = "version, hash"
	} else if c.Hashes == nil {
		unknown = "hash"
	}
	c.Properties = properties("fetched", "at launch", "unknown", unknown)
	return c
}

// isPackageName rules out a repository's "owner/name", a folder and a file of requirements.
func isPackageName(purlType, name string) bool {
	return purlType == "golang" || name[0] == '@' || !strings.Contains(name, "/") && !strings.HasSuffix(name, ".txt")
}
