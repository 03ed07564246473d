import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { CallError, describeProblems, type Problem, Question } from '../api/errors';
import type { Action, Work } from '../api/use-action';
import type { Unsaved } from '../api/use-draft';
import { Button } from './button';
import { LabelledTexts } from './labelled-texts';
import { Failure, Notice } from './states';

interface FormProps {
  readonly class?: string;
  readonly onSubmit: () => void;
  readonly children: ComponentChildren;
}

export function Form({ onSubmit, ...rest }: FormProps): VNode {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return <form {...rest} onSubmit={submit} />;
}

const NO_PROBLEMS: readonly Problem[] = [];

/** The problems of the last submission. */
const Problems = createContext(NO_PROBLEMS);

/** Those that a field has shown. They go with their field when it is renamed or removed. */
const claimed = new WeakSet<Problem>();

/** What is wrong with the field `name` of the request, such as `url` or `headers.x-shop`, or with any part of it. */
export function useProblem(name: string | undefined, subject?: string): string | undefined {
  const own = useContext(Problems).filter(
    ({ path }) => name !== undefined && `${path.join('.')}.`.startsWith(`${name}.`),
  );
  for (const problem of own) claimed.add(problem);
  return own.length > 0 ? describeProblems(own, subject) : undefined;
}

function Unclaimed(): VNode | null {
  const all = useContext(Problems);
  const [unclaimed, setUnclaimed] = useState(NO_PROBLEMS);
  // In an effect, because a field that only the context updates is rendered after this is.
  useEffect(() => setUnclaimed(all.filter((problem) => !claimed.has(problem))), [all]);
  return unclaimed.length > 0 ? <Notice tone="bad">{describeProblems(unclaimed)}</Notice> : null;
}

function Restored({ onDiscard }: { onDiscard: () => void }): VNode {
  const discard = (
    <Button small onClick={onDiscard}>
      Discard changes
    </Button>
  );
  return (
    <div class="restored">
      <Notice tone="info" actions={discard}>
        This form has changes that you did not save.
      </Notice>
    </div>
  );
}

function Asking({ question: { title, message, texts } }: { question: Question }): VNode {
  return (
    <>
      <Notice tone="warn" title={title} isUrgent>
        {message}
      </Notice>
      <LabelledTexts texts={texts} />
    </>
  );
}

export interface ActionFormProps {
  readonly class?: string;
  readonly action: Action;
  /** It ends when the form is saved or canceled. Any other way of leaving keeps it. */
  readonly draft?: Unsaved;
  readonly confirm: string;
  readonly danger?: boolean;
  /** It is not the page's main form. */
  readonly secondary?: boolean;
  readonly onSubmit: Work;
  readonly onCancel?: () => void;
  readonly children: ComponentChildren;
}

/**
 * A form that changes something. While it saves, it takes no typing that would be lost and no Cancel that would cancel
 * nothing. Each problem is shown at the field that has its `name`, and every other error above the buttons.
 */
export function ActionForm({
  action,
  draft,
  confirm,
  danger,
  secondary,
  onSubmit,
  onCancel,
  children,
  ...rest
}: ActionFormProps): VNode {
  const { busy, error, run } = action;
  const all = error instanceof CallError ? error.problems : NO_PROBLEMS;
  // A question is about what the form held when it was asked.
  const [editedAfter, setEditedAfter] = useState<Error>();
  const question = error instanceof Question && error !== editedAfter ? error : undefined;

  const submit: Work = (writer) => onSubmit(writer).then(() => draft?.end());

  function cancel(): void {
    draft?.end();
    onCancel?.();
  }

  return (
    <Form {...rest} onSubmit={() => run(submit)}>
      <Problems.Provider value={all}>
        <fieldset class="form-body stack" disabled={busy} onInput={() => setEditedAfter(error)}>
          {children}
          {draft?.isRestored && <Restored onDiscard={draft.discard} />}
          {question && <Asking question={question} />}
          {all.length > 0 ? <Unclaimed /> : !(error instanceof Question) && <Failure error={error} />}
        </fieldset>
      </Problems.Provider>
      <div class="form-foot inline wrap end">
        {onCancel && <Button onClick={busy ? undefined : cancel}>Cancel</Button>}
        <Button kind={danger ? 'danger' : secondary ? undefined : 'primary'} submit busy={busy}>
          {question ? `${confirm} anyway` : confirm}
        </Button>
      </div>
    </Form>
  );
}
