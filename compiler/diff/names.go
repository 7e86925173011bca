package diff

// A lock is described under these names, and the rules that judge a change look for them.
// They are public, since a report's JSON has them.

// The kinds of subject, besides those of components.
const (
	kindBundle      = "bundle"
	kindExecutable  = "executable"
	kindPins        = "pins"
	kindTarget      = "target"
	kindPackage     = "package"
	kindPackages    = "packages"
	kindLSPPackage  = "lsp-package"
	kindLSPPackages = "lsp-packages"
	kindRunnable    = "runnable-files"
	kindRules       = "tool-rules"
	kindAgentRules  = "agent-tool-rules"
)

// The fields of bundles, servers, hooks, packages and rules.
const (
	fieldDigest        = "digest"
	fieldCommand       = "command"
	fieldArgs          = "args"
	fieldURL           = "url"
	fieldReads         = "reads"
	fieldOnlyTools     = "only tools"
	fieldHiddenTool    = "hidden tool"
	fieldInstallScript = "has an install script"
	fieldVersion       = "version"
	fieldAllow         = "allow"
	fieldDeny          = "deny"
	fieldGateway       = "gateway"
	// fieldEventPrefix starts the name of a hook's field, as in "on Stop".
	fieldEventPrefix = "on "
	// fieldWheelPrefix is followed by the name of a wheel's file.
	fieldWheelPrefix = "wheel "
)

// The fields of a document.
const (
	fieldInlineCommand = "inline command"
	fieldShell         = "shell"
	fieldRedacted      = "file with redacted values"
	fieldGrant         = "pre-approved tool"
	fieldTools         = "tools"
	fieldDeniedTool    = "denied tool"
	fieldReadOnly      = "read-only"
	fieldAgent         = "limited by agent"
)
