import { DevError } from './dev-error';

/** The CDK is an optional peer of the package, because a receiver needs none. */
export function requireCdk(user: string, work = 'runs the real stack'): void {
  try {
    for (const name of ['aws-cdk-lib', 'constructs']) require.resolve(name);
  } catch {
    throw new DevError(`${user} ${work}, and so needs the CDK: npm install --save-dev aws-cdk-lib constructs`);
  }
}
