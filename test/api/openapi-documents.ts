export const PATH = '/event-type/import/openapi';
export const hook = (schema, fields = {}) => ({
  post: { requestBody: { content: { 'application/json': { schema } } }, ...fields },
});
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
export const spec = (webhooks, schemas = {}) => ({ openapi: '3.1.0', webhooks, components: { schemas } });
