import { useRef } from 'preact/hooks';
import type { RawJson } from '../../../../lambdas/api/http/raw-json';
import { CallError, Question } from '../../api/errors';
import type { Endpoint, ResponseOf } from '../../api/shapes';
import { useSession } from '../../session';

type Subscription = Partial<Pick<Endpoint, 'eventTypes' | 'channels'>>;

function questionOf({ passes, tried }: ResponseOf<'filter.check'>): Question | undefined {
  if (passes || tried === 0) return undefined;
  const messages = tried === 1 ? 'the one recent message' : `all ${tried} recent messages`;
  return new Question(
    'This filter passes none of the recent messages',
    `It leaves out ${messages} that it was tried on, so the endpoint may get nothing. Nothing was saved. Check each field's name, type and value.`,
  );
}

/** Asks, once for each filter, before one is saved that would have left out every recent message. */
export function useFilterCheck(): (filter: RawJson, subscription: Subscription) => Promise<void> {
  const { client, app } = useSession();
  const checked = useRef<string>(undefined);

  async function check(body: object): Promise<Question | undefined> {
    try {
      return questionOf(JSON.parse(await client.exchange({ method: 'POST', path: `${app}/filter-check`, body })));
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      // Saving is refused for the same mistake, and names the field of its own request.
      if (error.problems.length > 0) return undefined;
      return new Question(
        'The filter could not be tried on the recent messages',
        `${error.message} Nothing was saved.`,
      );
    }
  }

  return async (filter, { eventTypes, channels }) => {
    const body = { filter, eventTypes, channels };
    if (checked.current === JSON.stringify(body)) return;
    const question = await check(body);
    checked.current = JSON.stringify(body);
    if (question) throw question;
  };
}
