// Each mistake is shown in the file that wrote it.
(import 'base.libsonnet') + {
  bundles: {
    p: { path: 'p', exclude: ['command:reveiw'] },
    q: { marketplace: 'official' },
  },
}
