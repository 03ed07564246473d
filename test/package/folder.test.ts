import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, inject, test } from 'vitest';
import { writePackage } from '../../lib/cli/package/folder';
import { zipFolder } from '../../lib/cli/package/zip';

function folderWith(files = {}) {
  const folder = mkdtempSync(join(inject('scratch'), 'package-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const listing = (folder) => readdirSync(folder, { recursive: true }).sort();

const packageOf = (zip, stackName = 'WebhookSender') => ({
  stackName,
  template: { Resources: { Api: { Type: 'AWS::Lambda::Function', Properties: { Code: zip } } } },
  zips: new Map([[zip, Buffer.from(zip)]]),
  notes: [],
});

test("a zip depends on neither its files' order, times nor modes, and anyone may read them", () => {
  const one = folderWith({ 'index.js': 'a', 'portal/main.js': 'b' });
  const other = folderWith({ 'portal/main.js': 'b', 'index.js': 'a' });
  chmodSync(join(other, 'index.js'), 0o600);
  utimesSync(join(other, 'index.js'), 1, 1);
  const zip = Buffer.from(zipFolder(other));
  expect(zip).toEqual(Buffer.from(zipFolder(one)));
  expect(Object.keys(unzipSync(zip))).toEqual(['index.js', 'portal/main.js']);
  const entry = zip.indexOf('PK\x01\x02');
  expect([zip[entry + 5], zip.readUInt16LE(entry + 40)]).toEqual([3, 0o100644]);
});

test("packaging again removes the earlier package's zips, and nothing else", () => {
  const theirs = { 'terraform.tfstate': '{}', 'provider.tf': '', 'functions/api-0000000000000000.zip': '' };
  const folder = folderWith(theirs);
  writePackage(folder, packageOf('functions/api-1.zip'));
  const files = writePackage(folder, packageOf('functions/api-2.zip'));
  expect(files).toEqual(['functions/api-2.zip', 'main.tf', 'template.json']);
  expect(listing(folder)).toEqual(['functions', ...files, ...Object.keys(theirs)].sort());
});

test.each(['main.tf', 'template.json'])("someone else's %s is refused, before anything is written", (file) => {
  const folder = folderWith({ [file]: 'theirs' });
  expect(() => writePackage(folder, packageOf('functions/a.zip'))).toThrow(`${file} was not written by this command`);
  expect(listing(folder)).toEqual([file]);
  expect(readFileSync(join(folder, file), 'utf8')).toBe('theirs');
  expect(() => writePackage(join(folder, file), packageOf('functions/a.zip'))).toThrow('is a file, not a folder');
});

test("another stack's package is refused, as Terraform would delete that stack", () => {
  const folder = folderWith();
  writePackage(folder, packageOf('functions/a.zip', 'Staging'));
  expect(() => writePackage(folder, packageOf('functions/b.zip'))).toThrow('Give -c stackName=Staging');
  expect(listing(folder)).toContain('functions/a.zip');
});
