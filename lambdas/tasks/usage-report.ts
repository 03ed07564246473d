import { type PageResult, pageSize, type Task } from '../domain/task';
import { DAY } from '../domain/time';
import { dayOf, usageIn } from '../domain/usage/hours';
import type { Store } from '../store/core/store';
import { readIdsWithErased } from '../store/usage/applications';
import { countDays } from '../store/usage/count';
import { readDays } from '../store/usage/days';
import { getReport, REPORT_CURSOR, type ReportCursor, saveLine } from '../store/usage/reports';

const PAGE = 200;

/** Adds up the counted days of some applications, counts their later days, and writes a line for each. */
export async function usageReportPage(store: Store, task: Task, deadline: number): Promise<PageResult> {
  const report = await getReport(store, task.id);
  if (!report)
    return { examined: 0, affected: 0, error: 'The report expired before it was finished. Ask for it again' };
  const { span } = report;
  const uncounted = { since: Math.max(report.uncountedSince, dayOf(span.since)), until: dayOf(span.until - 1) + DAY };
  const cursor: ReportCursor = task.cursor ? REPORT_CURSOR.decode(JSON.parse(task.cursor)) : {};
  let { afterAppId } = cursor;
  const counts = { examined: 0, affected: 0 };
  const stop = (current?: ReportCursor['current']): PageResult => ({
    ...counts,
    more: { cursor: JSON.stringify(REPORT_CURSOR.encode({ afterAppId, current })) },
  });

  const limit = pageSize(task, PAGE);
  const appIds =
    report.appIds?.filter((id) => id > (afterAppId ?? '')) ?? (await readIdsWithErased(store, afterAppId, limit));
  for (const appId of appIds) {
    const resumed = cursor.current?.appId === appId ? cursor.current : undefined;
    const days = [...(resumed?.days ?? [])];
    const count = await countDays(store, {
      appId,
      span: uncounted,
      resume: resumed?.count,
      deadline,
      save: async (usage) => days.push(usage),
    });
    if (count) return stop({ appId, days, count });

    // A day's row is read last and wins: an erasure may have written it, and removed messages, during our own count.
    const byDay = new Map([...days, ...(await readDays(store, appId, span))].map((usage) => [usage.day, usage]));
    const usage = usageIn(span, [...byDay.values()]);
    if (usage.messages + usage.deliveries > 0 || report.appIds) {
      await saveLine(store, report, { appId, ...usage });
      counts.affected++;
    }
    counts.examined++;
    afterAppId = appId;
    if (Date.now() >= deadline) return stop();
  }
  return report.appIds || appIds.length < limit ? counts : stop();
}
