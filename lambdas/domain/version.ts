/** The release. A test holds it to package.json and the changelog. */
export const VERSION = '0.3.0';

/** The API's responses name their release in this header, so that a command learns it without a call of its own. */
export const VERSION_HEADER = 'webhook-sender-version';
