import type { ResumeOut } from '../../lambdas/api/pauses/routes';
import { scopeText, stillPaused } from './pause';
import { command } from './shell/command';
import { UsageError } from './shell/exit';

export default command({
  summary: "End a pause, and send the paused messages at each endpoint's pace",
  details: ['`status` lists the pauses with their ids. You cannot resume while `cancel` is still running.'],
  argument: '[id]',
  flags: { all: { help: 'end every pause' } },
  async run({ api, terminal }, { all }, id) {
    if (Boolean(id) === all) throw new UsageError("Give a pause's id, or else --all.");
    const result = await api.call<ResumeOut>('POST', '/resume', { id, all: all || undefined });
    terminal.result(result, () => [
      ...(result.resumed.length > 0
        ? result.resumed.map((one) => `Resumed ${scopeText(one)}.`)
        : ['Nothing was paused.']),
      ...result.remaining.map(stillPaused),
    ]);
  },
});
