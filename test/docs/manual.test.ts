import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { anchorsOf, headingsOf, relativeLinksOf } from './markdown';

const ROOT = join(__dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const filesIn = (folder: string, extension: string, recursive = false) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => posix.join(folder, name));

const INDEX = 'docs/README.md';
const MANUAL = filesIn('docs', '.md', true);
const PAGES = [...filesIn('.', '.md'), ...MANUAL];

/** Each link of a page, with its path from the root. */
function linksOf(page: string) {
  return relativeLinksOf(read(page)).map((link) => {
    const [path, anchor] = link.split('#');
    return { path: path ? posix.join(posix.dirname(page), path) : page, anchor };
  });
}

function isBroken({ path, anchor }: { path: string; anchor?: string }): boolean {
  if (!existsSync(join(ROOT, path))) return true;
  return anchor !== undefined && path.endsWith('.md') && !anchorsOf(read(path)).includes(anchor);
}

test('the Markdown reader finds links and anchors, and skips code', () => {
  const page = [
    '# Mutual TLS (mTLS)',
    '## `dlq`: a_b',
    '## `dlq`: a_b',
    '[`a`](a.md#b) ![c](c.png "title") [d](https://example.com) `[e](e.md)`',
    '```sh\n# a comment\n[f](f.md)\n```',
    '[g]: #g',
  ].join('\n');
  expect(anchorsOf(page)).toEqual(['mutual-tls-mtls', 'dlq-a_b', 'dlq-a_b-1']);
  expect(relativeLinksOf(page)).toEqual(['a.md#b', 'c.png', '#g']);
});

test.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  expect(linksOf(page).filter(isBroken)).toEqual([]);
});

test('every page and anchor that the source code names exists', () => {
  const links = ['lib', 'lambdas']
    .flatMap((folder) => filesIn(folder, '.ts', true))
    .flatMap((source) =>
      [...read(source).matchAll(/(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
        source,
        path,
        anchor,
      })),
    );
  expect(links.length).toBeGreaterThan(0);
  expect(links.filter(isBroken)).toEqual([]);
});

test("the manual's index links to every page, those of the reference too", () => {
  expect(MANUAL).toContain('docs/reference/monitoring.md');
  const linked = linksOf(INDEX).map(({ path }) => path);
  expect(MANUAL.filter((page) => page !== INDEX && !linked.includes(page))).toEqual([]);
});

test("the README links to the index's four groups", () => {
  const groups = ['start', 'guides', 'operate', 'reference'].map((anchor) => ({ path: INDEX, anchor }));
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(groups));
});

test('the manual links to no file that the package leaves out', () => {
  const paths = MANUAL.flatMap(linksOf).map(({ path }) => path);
  expect(paths.filter((path) => !/^(docs\/|(README|CHANGELOG)\.md$)/.test(path))).toEqual([]);
});

const IN_README = ['SSRF', 'circuit breaker', 'exponential backoff', 'mTLS', 'FIFO', 'troubleshooting'];
const word = (term: string) => new RegExp(`\\b${term}\\b`, 'i');

test.each([...IN_README, 'GDPR', 'masking', 'redrive', 'reconcile', 'audit log', 'WAF', 'KMS'])(
  'a search for "%s" finds a heading outside the reference',
  (term) => {
    const pages = MANUAL.filter((page) => !page.startsWith('docs/reference/'));
    expect(pages.flatMap((page) => headingsOf(read(page)))).toContainEqual(expect.stringMatching(word(term)));
  },
);

test.each(IN_README)('a search for "%s" finds the README', (term) => {
  expect(read('README.md')).toMatch(word(term));
});
