import { cutToBytes } from '../delivery/excerpt';
import { MASK, maskUrl, percentDecoded } from '../endpoint/url-mask';
import type { Transformation } from './script';

/** A success with a usual URL then still fits one write unit. */
const PATH_BYTES = 256;
const ITEM = /[^/\\?&=#\s]+/g;

/**
 * The path and query of a script's URL, as history keeps them. `written` still has the masks of the endpoint's URL.
 * A variable can be an ordinary word or span several segments, so whatever holds a piece of one is masked too.
 */
export function shownPath(written: string, variables: Transformation['variables'] = {}): string {
  const { pathname, search } = new URL(written);
  const plain = (text: string): string => percentDecoded(text).toLowerCase();
  const pieces = [...new Set(Object.values(variables).flatMap((value) => value.match(ITEM) ?? []))].map(plain);
  const hasPiece = (text: string): boolean => pieces.some((piece) => text.includes(piece));
  // With no origin before it, a path that starts with two slashes would be read as a host.
  const masked = maskUrl(`//host${pathname}${search}`)
    .slice('//host'.length)
    .replace(ITEM, (item) => (hasPiece(plain(item)) ? MASK : item));
  return masked.length > PATH_BYTES ? `${cutToBytes(masked, PATH_BYTES - 3)}...` : masked;
}
