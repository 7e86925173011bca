package launcher

// UVX is uv's launcher for a program from a Python package.
var UVX = Syntax{forms: []string{"uvx", "uv tool run"}, takesValue: uvTakesValue}

// UVRun runs a command with the packages of a script or a project.
var UVRun = Syntax{forms: []string{"uv run"}, takesValue: uvTakesValue}

// PipX is pipx's launcher for a program from a Python package.
var PipX = Syntax{
	forms:      []string{"pipx run"},
	takesValue: oneOf("--spec --with --python -i --index-url --pip-args --backend"),
}

var uvTakesValue = oneOf(`--from -w --with --with-editable --with-requirements -c --constraints -b --build-constraints --overrides
	--extra --no-extra --group --no-group --only-group --package --no-editable-package --env-file --directory --project
	-p --python --python-platform --python-preference --torch-backend --config-file --cache-dir --color --link-mode
	--index -i --index-url --default-index --extra-index-url -f --find-links --index-strategy --keyring-provider --allow-insecure-host
	--prerelease --prerelease-package --resolution --fork-strategy --exclude-newer --exclude-newer-package --no-sources-package
	-P --upgrade-package --upgrade-group --refresh-package --reinstall-package
	-C --config-setting --config-settings-package --no-build-isolation-package --no-build-package --no-binary-package`)
