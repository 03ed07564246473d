import type { VNode } from 'preact';
import { CallError, fieldError, Question } from '../../api/errors';
import type { ResponseOf } from '../../api/shapes';
import type { Work } from '../../api/use-action';
import { useDraft } from '../../api/use-draft';
import { useSession } from '../../session';
import { Dialog } from '../../ui/dialog';
import { Input } from '../../ui/fields';
import { toast } from '../../ui/toasts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

interface HeaderDialogProps {
  readonly path: string;
  readonly names: readonly string[];
  /** The header that gets a new value or name. Empty for a new header. */
  readonly initialName: string;
  readonly onClose: () => void;
}

export function HeaderDialog({ path, names, initialName, onClose }: HeaderDialogProps): VNode {
  const { client } = useSession();
  const draft = useDraft({
    key: `${path}/${initialName}`,
    title: 'Custom header',
    initial: {
      written: initialName,
      value: '',
      /** The names under which this header may be stored: its old one, and that of each try whose response was lost. */
      own: initialName ? [initialName] : [],
      /** Other headers that the tenant has agreed to replace. */
      agreed: [] as string[],
    },
    texts: ({ written }) => ({ Name: written }),
  });
  const { written, value, own, agreed } = draft.value;
  // A name that is copied from a request brings its colon along.
  const name = written.trim().replace(/:$/, '');
  const lowerCase = name.toLowerCase();
  const isRenamed = initialName !== '' && lowerCase !== initialName;
  const hint = names.includes(lowerCase)
    ? 'Saving replaces the value that this header has now.'
    : isRenamed
      ? `Requests then go without ${initialName}.`
      : undefined;

  /** The hint tells of those that the page knows. */
  async function checkNotAddedSince(): Promise<void> {
    if ([...names, ...own, ...agreed].includes(lowerCase)) return;
    const { sensitive } = await client.get<ResponseOf<'endpoint.get-headers'>>(path);
    if (!sensitive.includes(lowerCase)) return;
    draft.change({ agreed: [...agreed, lowerCase] });
    throw new Question(
      'This header was added while you were editing',
      'Nothing was saved. Saving anyway replaces its value.',
    );
  }

  const save: Work = async (writer) => {
    if (!HEADER_NAME.test(name)) throw fieldError('name', 'must have no spaces, colons or letters outside ASCII');
    if (value.trim() === '') throw fieldError('value', 'must not be empty');
    if (/[^\t -~]/.test(value.trim())) throw fieldError('value', 'must be printable ASCII on one line');
    await checkNotAddedSince();
    const deleteHeaders = own.filter((one) => one !== lowerCase);
    await writer.send('PATCH', path, { headers: { [name]: value }, deleteHeaders }).catch((error) => {
      const isNew = ![...names, ...agreed].includes(lowerCase);
      if (error instanceof CallError && error.isDoubtful && isNew) draft.change({ own: [...own, lowerCase] });
      throw error;
    });
    toast(`Saved the header ${name}`);
  };

  return (
    <Dialog
      title={initialName ? 'Change a header' : 'Add a header'}
      draft={draft}
      confirm="Save header"
      onConfirm={save}
      onClose={onClose}
    >
      <Input
        label="Name"
        name={HEADER_NAME.test(name) ? `headers.${name}` : 'name'}
        subject={HEADER_NAME.test(name) ? 'This header' : 'The name'}
        hint={hint}
        placeholder="Authorization"
        required
        value={written}
        onInput={(typed) => draft.change({ written: typed })}
      />
      <Input
        label="Value"
        name="value"
        hint="It is stored encrypted, and not shown here again."
        required
        value={value}
        onInput={(typed) => draft.change({ value: typed })}
      />
    </Dialog>
  );
}
