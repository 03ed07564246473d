/** Two polls of one consumer, for a shell. */
export function pollingExample(address: string): string {
  return `URL='${address}/consumer/my-app'

curl "$URL" -H "Authorization: Bearer $POLLING_KEY"

# Handle the messages in "data". Then set ITERATOR
# to the "iterator" of that response, and send it back.
curl "$URL?iterator=$ITERATOR" -H "Authorization: Bearer $POLLING_KEY"`;
}
