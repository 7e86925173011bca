local host = std.asciiLower('SEARCH.example');
{
  name: 'team',
  platforms: std.split('linux/amd64 darwin/arm64', ' '),
  python: ['3.10', '3.12'],
  marketplaces: {
    official: { git: 'https://example.com/plugins', ref: 'main', subdir: 'catalogue', format: 'claude' },
  },
  bundles: {
    'wordpress.com': { path: './plugins/wp' },
    notes: { archive: './notes.tgz', enabled: false },
    hub: {
      marketplace: 'official',
      plugin: 'github',
      format: 'codex',
      only: ['skill:*'],
      exclude: ['skill:%s-*' % name for name in ['triage', 'old']],
      include_files: ['.env.test'],
      exclude_files: ['docs/**'],
      options: { region: std.extVar('region'), token: '${HUB_TOKEN}', debug: true },
      mcp_servers: {
        '': { prefix: '', cwd: '${bundle.root}/server', env: { DATA: '${bundle.data}', PORT: 8080, UNSET: null } },
      },
    },
  },
  mcp_servers: {
    search: {
      url: 'https://%s/mcp' % host,
      transport: 'http',
      protocol_version: '2025-11-25',
      headers: { Authorization: 'Bearer %s' % '${SEARCH_TOKEN}' },
      connection_timeout_ms: std.parseInt(std.extVar('timeout')),
      request_timeout_ms: 60 * 1000,
      oauth: {
        client_id: 'bundlec',
        client_secret: '${env.SECRET}',
        scopes: ['read'],
        callback_port: 8123,
        metadata_url: 'https://search.example/meta',
        resource: 'https://search.example',
        client_credentials: true,
        issuer: 'https://id.example',
        assume_pkce: true,
      },
    },
  },
  lsp_servers: {
    go: {
      enabled: true,
      command: '${home}/bin/gopls',
      args: ['--log=${LEVEL:-info}', '$${LITERAL} $HOME $$', '${EMPTY:-}'],
      pass_env: ['GOFLAGS'],
      extension_to_language: { '.go': 'go' },
      initialization_options: { z: 1, a: [0.1, 1e21, null] },
      settings: { '<b>': '&' },
      workspace_folder: '${workspace}',
      shutdown_timeout_ms: 500,
      max_restarts: 0,
    },
  },
  tools: { profile: 'coding', allow: [], deny: ['gh__delete_*'], max_name_length: 48 },
  agents: { reviewer: { tools: { deny: ['bundle-mcp'] } } },
  settings: {
    theme: 'dark',
    banner: |||
      two
      lines
    |||,
  },
  targets: { codex: { gateway: false }, claude: {} },
  policy: {
    require_pinned: true,
    allowed_source_hosts: ['example.com'],
    allowed_url_hosts: [],
    allowed_commands: ['node'],
    forbidden_kinds: ['hooks'],
    forbidden_variables: ['AWS_*'],
  },
}
