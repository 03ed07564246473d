import { createHash } from 'node:crypto';
import { chmod, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { decode } from '@jridgewell/sourcemap-codec';
import { build } from 'esbuild';

const root = dirname(fileURLToPath(import.meta.url));

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20.19',
  // An import() becomes a require() at the time of the call, so a bundle has one way to load a module.
  supported: { 'dynamic-import': false },
  // The SDK warns that its later versions will drop Node 20. Ours is bundled, so a user can do nothing about that.
  define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
  write: false,
  metafile: true,
  logLevel: 'warning',
};

const leaveOutOnDemand = {
  name: 'on-demand',
  setup: (build) =>
    build.onResolve({ filter: /\/on-demand\// }, ({ path }) => ({
      path: `./on-demand/${posix.basename(path)}.js`,
      external: true,
    })),
};

const lambda = (name) => ({
  entryPoints: [`lambdas/${name}/handler.ts`],
  outfile: `dist/lambdas/${name}/index.js`,
  alias: { '@aws-sdk/credential-provider-node': './lambdas/runtime/credentials.ts' },
  minify: true,
  // The map is not shipped: `withFrameTable` replaces it.
  sourcemap: 'external',
  sourcesContent: false,
  // The SDK's ES modules can be tree-shaken to the commands in use.
  mainFields: ['module', 'main'],
  plugins: [leaveOutOnDemand],
});

/** Code that only some stacks use lies beside its function's bundle, so that the others never load it. */
const onDemand = Object.entries({
  api: [
    'publishing/on-demand/json-schema',
    'api/catalog/on-demand/catalog',
    'api/event-types/on-demand/yaml',
    'api/destinations/on-demand/role-check',
    'runtime/on-demand/lambda-client',
  ],
  ingest: ['publishing/on-demand/json-schema', 'ingest/on-demand/item-filter'],
  deliver: ['deliver/transports/aws/on-demand/aws-client', 'runtime/on-demand/lambda-client'],
}).flatMap(([name, entries]) =>
  entries.map((entry) => ({
    ...lambda(name),
    entryPoints: [`lambdas/${entry}.ts`],
    outfile: `dist/lambdas/${name}/on-demand/${posix.basename(entry)}.js`,
    sourcemap: false,
    plugins: [],
  })),
);

/** The function reads QuickJS from a file beside its bundle. */
const quickJs = {
  entryPoints: ['quickjs-wasi/quickjs.wasm'],
  outdir: 'dist/lambdas/transform',
  entryNames: 'quickjs',
  loader: { '.wasm': 'copy' },
};

/** Parts of the emulators that must not ship, each with the file that imports it and the code to use in its place. */
const STUBS = [
  // LevelDB is a native binary. The table is in memory, and the journal is what keeps it.
  { name: /^level$/, importer: 'dynalite', contents: '' },
  // With SMTP_TRANSPORT in the environment, it would really send the emails.
  { name: /^\.\/smtp$/, importer: 'aws-ses-v2-local', contents: 'exports.sendEmailToSmtp = () => {};' },
];

const stubs = {
  name: 'stubs',
  setup(build) {
    for (const { name, importer, contents } of STUBS) {
      build.onResolve({ filter: name }, (found) =>
        found.importer.includes(join('node_modules', importer))
          ? { path: importer, namespace: 'stub', pluginData: contents }
          : undefined,
      );
    }
    build.onLoad({ filter: /./, namespace: 'stub' }, ({ pluginData }) => ({ contents: pluginData }));
  },
};

const packaged = (entry, outfile) => ({
  entryPoints: [entry],
  outfile,
  external: ['aws-cdk-lib', 'constructs'],
  plugins: [stubs],
});

/** `dev` and the synth of `package` stay in files of their own, so that the other commands need not parse them. */
const command = {
  ...packaged('bin/webhook-sender.ts', 'dist/bin/webhook-sender.js'),
  minify: true,
  mainFields: ['module', 'main'],
  plugins: [
    {
      name: 'dev',
      setup: (build) => build.onResolve({ filter: /\/cli\/dev$/ }, () => ({ path: './dev.js', external: true })),
    },
    {
      name: 'package',
      setup: (build) =>
        build.onResolve({ filter: /^\.\/synth$/ }, ({ resolveDir }) =>
          resolveDir === join(root, 'lib/cli/package') ? { path: './package.js', external: true } : undefined,
        ),
    },
  ],
};

const portal = {
  entryPoints: ['main.tsx', 'main.css', 'index.html', 'catalog.tsx', 'catalog.html', 'icon.svg'].map(
    (file) => `lib/portal/${file}`,
  ),
  outdir: 'dist/lambdas/api/portal',
  platform: 'browser',
  format: 'iife',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  minify: true,
};

const targets = [
  portal,
  ...onDemand,
  ...['api', 'ingest', 'dispatch', 'deliver', 'sweep', 'tasks', 'notify'].map(lambda),
  { ...lambda('transform'), sourcemap: false },
  quickJs,
  packaged('lib/index.ts', 'dist/lib/index.js'),
  packaged('lib/receiver/index.ts', 'dist/lib/receiver.js'),
  packaged('lib/testing/index.ts', 'dist/lib/testing.js'),
  packaged('lib/testing/worker/main.ts', 'dist/lib/testing-worker.js'),
  packaged('bin/app.ts', 'dist/bin/app.js'),
  packaged('lib/cli/dev.ts', 'dist/bin/dev.js'),
  packaged('lib/cli/package/synth.ts', 'dist/bin/package.js'),
  command,
];

/** The minified name at a position, if a function or a class is defined there. */
function nameDefinedAt(code, column) {
  const [, name, rest] = /^([\w$]+)(.*)/.exec(code.slice(column, column + 24)) ?? [];
  const isDeclared = /\b(function[ *]|class )$/.test(code.slice(Math.max(column - 10, 0), column));
  return name && (isDeclared || /^=(async|function|class|\(|[\w$]+=>)/.test(rest)) ? name : undefined;
}

/**
 * Reduces a source map to the `FrameTable` of lambdas/runtime/frame-table.ts. The whole map would double the function's
 * zip file, and take tens of megabytes to parse.
 */
function frameTable(bundle, { sources, names, mappings }, outfile) {
  const files = sources.map((source) =>
    posix.join(dirname(outfile), source).replace(/^.*node_modules/, 'node_modules'),
  );
  const lines = bundle.split('\n');
  const spans = [];
  const definitions = [];
  for (const [line, segments] of decode(mappings).entries()) {
    for (const [column, file, sourceLine, , name] of segments) {
      const isOurs = files[file].startsWith('lambdas/');
      const start = [line + 1, column + 1, file];
      const span = isOurs ? [...start, sourceLine + 1] : start;
      if (spans.at(-1)?.[2] !== file || spans.at(-1)[3] !== span[3]) spans.push(span);
      const minified = isOurs && name !== undefined && nameDefinedAt(lines[line], column);
      if (minified) definitions.push([...start, minified, names[name]]);
    }
  }
  return { files, spans, definitions };
}

const textFile = (path, text) => ({ path, text, contents: Buffer.from(text) });

/** The bundle and its table get the same id, so that a running bundle can detect a table from another build. */
function withFrameTable([map, bundle], outfile) {
  const table = frameTable(bundle.text, JSON.parse(map.text), outfile);
  const bundleId = createHash('sha256').update(bundle.contents).update(map.contents).digest('hex').slice(0, 16);
  return [
    textFile(bundle.path, `${bundle.text}var BUNDLE_ID="${bundleId}";\n`),
    textFile(`${bundle.path}.frames.json`, JSON.stringify({ bundleId, ...table })),
  ];
}

/** A running test or `dev` may be reading the file, so it is replaced atomically, and only when it differs. */
async function replace({ path, contents, text }) {
  const present = await readFile(path).catch(() => undefined);
  if (present?.equals(contents)) return;
  await mkdir(dirname(path), { recursive: true });
  // The draft is outside the bundle's folder, which the CDK hashes.
  const draft = join(root, 'dist', `.draft-${crypto.randomUUID()}`);
  await writeFile(draft, contents);
  if (text.startsWith('#!')) await chmod(draft, 0o755);
  await rename(draft, path);
}

/** The bundles are copies of other people's packages, whose licences must be distributed with them. */
async function licenseOf(folder) {
  const { name, version, author, ...manifest } = JSON.parse(await readFile(join(root, folder, 'package.json')));
  const license = manifest.license?.type ?? manifest.license;
  if (!/^(MIT|MIT-0|ISC|Apache-2\.0|0BSD|BSD-[23]-Clause|BlueOak-1\.0\.0)$/.test(license)) {
    throw new Error(`${name} is bundled, and its licence ${license} is not one that we may ship.`);
  }
  const file = (await readdir(join(root, folder))).find((entry) => /^licen[sc]e/i.test(entry));
  const text = file
    ? await readFile(join(root, folder, file), 'utf8')
    : `Copyright (c) ${author?.name ?? author}\n\nThe package has no licence file. Its terms are those of the other ${license} packages here.`;
  return `${name} ${version} (${license})\n\n${text}`;
}

const bundledFolders = new Set();

await Promise.all(
  targets.map(async (target) => {
    try {
      const { outputFiles, metafile } = await build({ ...common, ...target });
      for (const input of Object.keys(metafile.inputs)) {
        const [folder] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
        if (folder) bundledFolders.add(folder);
      }
      const files = target.sourcemap ? withFrameTable(outputFiles, target.outfile) : outputFiles;
      await Promise.all(files.map(replace));
    } catch (error) {
      // esbuild has printed its own errors.
      console.error(`Could not build ${target.outfile ?? target.outdir}${error.errors ? '' : `: ${error.message}`}`);
      process.exitCode = 1;
    }
  }),
);

// The package of quickjs.wasm lacks the notices of what is compiled into it.
const compiledIn = readFile(join(root, 'lambdas/transform/NOTICES.txt'), 'utf8');
const notices = await Promise.all([...[...bundledFolders].sort().map(licenseOf), compiledIn]);
const licenses = [...new Set(notices)].join('\n\n-----\n\n');
await replace(textFile(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), licenses));
