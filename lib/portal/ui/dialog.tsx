import type { VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { noteEffect } from '../api/second-click';
import { useAction, type Work } from '../api/use-action';
import { fitDialog, IS_FRAMED, measureSight } from './embedding';
import { ActionForm, type ActionFormProps } from './form';

interface DialogProps extends Pick<ActionFormProps, 'confirm' | 'danger' | 'draft' | 'children'> {
  readonly title: string;
  /** The dialog closes when this succeeds, and shows its error when not. It cannot be closed in between. */
  readonly onConfirm: Work;
  readonly onClose: () => void;
}

export function Dialog({ title, onConfirm, onClose, children, ...form }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const isWorking = useRef(false);
  const titleId = useId();
  const action = useAction();
  // Closing it, rather than removing it, gives the focus back to the button that opened it.
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => {
    noteEffect(true);
    const open = (): void => dialog.current?.showModal();
    if (!IS_FRAMED) return open();
    void measureSight().then(open);
    return fitDialog(dialog.current?.firstElementChild as Element);
  }, []);

  const submit: Work = async (writer) => {
    isWorking.current = true;
    await onConfirm(writer).finally(() => {
      isWorking.current = false;
    });
    close();
  };

  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onCancel={(event) => isWorking.current && event.preventDefault()}
      // A browser closes it on a second Escape, whatever the page says.
      onClose={() => (isWorking.current ? dialog.current?.showModal() : onClose())}
    >
      <ActionForm {...form} class="stack" action={action} onSubmit={submit} onCancel={close}>
        <h2 id={titleId}>{title}</h2>
        {children}
      </ActionForm>
    </dialog>
  );
}
