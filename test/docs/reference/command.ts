import { writeFileSync } from 'node:fs';
import { generate, PAGES } from './pages';

async function rewrite() {
  for (const name of PAGES) {
    const { path, written, current } = await generate(name);
    if (written === current) continue;
    writeFileSync(path, current);
    console.log(`Rewrote docs/reference/${name}.md`);
  }
}

void rewrite();
