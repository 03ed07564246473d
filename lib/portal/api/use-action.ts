import { useMemo, useRef, useState } from 'preact/hooks';
import { useSession } from '../session';
import { CallError, Question } from './errors';
import { noteEffect } from './second-click';
import { announceChange } from './use-load';
import { Writer } from './writer';

export type Work = (writer: Writer) => Promise<unknown>;

export interface Action {
  readonly busy: boolean;
  readonly error?: Error;
  /** Does nothing while earlier work is under way. Afterwards the page reloads what it shows. */
  run(work: Work): Promise<void>;
}

/** The one way to change anything, so that one click has one effect. `kept` is the writer of a form's draft. */
export function useAction(kept?: Writer): Action {
  const { client } = useSession();
  const writer = useMemo(() => kept ?? new Writer(client), [client, kept]);
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  const running = useRef(false);

  async function run(work: Work): Promise<void> {
    if (running.current) return;
    running.current = true;
    noteEffect(true);
    setState({ busy: true });
    try {
      await work(writer);
      setState({ busy: false });
      announceChange();
    } catch (error) {
      // The second click of a double click is no reply to a question.
      noteEffect(error instanceof Question);
      setState({ busy: false, error: error as Error });
      // It may have worked, or have been refused because the page is out of date.
      if (error instanceof CallError && error.problems.length === 0) announceChange();
    }
    running.current = false;
  }

  return { ...state, run };
}
