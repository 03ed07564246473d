import { type App, Stack } from 'aws-cdk-lib';
import { DEFAULT_STACK_NAME } from './output-names';
import { grantRoles, importProps } from './resources/imports';
import { checkPlaces } from './resources/places';
import { resourceSettingsIn } from './resources/rules';
import { addSources } from './resources/sources';
import { propsFromContext } from './settings';
import { WebhookSender } from './webhook-sender';

/** The stack that `cdk deploy` deploys, `package` writes and `dev` runs. */
export function stackFromContext(app: App): Stack {
  const context = app.node.getAllContext();
  const { stackName = DEFAULT_STACK_NAME, ...props } = propsFromContext(context);
  const resources = resourceSettingsIn(context);
  checkPlaces(resources);
  const stack = new Stack(app, stackName, { description: 'Webhook delivery service (cdk-webhook-sender)' });
  const sender = new WebhookSender(stack, 'Sender', { ...props, ...importProps(stack, resources) });
  grantRoles(stack, sender, resources.publishingRoles);
  addSources(stack, sender, resources.sources);
  // No other construct in this stack has outputs, so these can have their bare names.
  for (const [name, output] of Object.entries(sender.outputs)) output.overrideLogicalId(name);
  return stack;
}
