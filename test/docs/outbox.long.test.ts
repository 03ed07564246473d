import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../lambdas/domain/time';
import { blocksIn, page } from '../infra/manual';
import { POSTGRES, startPostgres } from '../receiver/postgres';
import { ok, serviceForTest, startTenant } from '../support/e2e';
import { named, series, startOrdered } from '../support/ordered';
import { LACKS_PYTHON, PYTHON } from '../support/python';
import { AwsError } from '../support/service';

const GUIDE = page('outbox');
const [schema, writeOrder, alarm, publishAgain, removeAbsent, ...unrun] = blocksIn(GUIDE, 'sql');
const [[relay], [curl]] = ['js', 'sh'].map((language) => blocksIn(GUIDE, language));
const [python] = blocksIn(page('reference/publishers'), 'python');
const run = promisify(execFile);
const eventually = (read) => expect.poll(read, { timeout: 120_000, interval: 100 });
const bodiesAt = ({ requests }) => requests.map(({ body }) => `${body}`);

/** The customer `demo`, and a front for the API in which `handle` can hold or fail a call. */
async function startShop(start = startTenant) {
  const service = await serviceForTest();
  const demo = await start(service);
  await ok(service.api('PATCH', demo.app, { uid: 'demo' }));
  const { key } = await ok(service.api('POST', '/api-key', { name: 'Relay', scope: 'publish' }));
  const front = { calls: [], handle: (forward, _nth) => forward() };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const { authorization, 'content-type': type } = request.headers;
    const forward = () =>
      service.request('POST', request.url, body, { headers: { authorization, 'content-type': type } });
    const nth = front.calls.push(JSON.parse(body).messages.map(({ eventId }) => eventId));
    const reply = await front.handle(forward, nth);
    if (reply === 'reset') response.destroy();
    else response.writeHead(reply.status).end(reply.text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { PATH: process.env.PATH, API_URL: `http://127.0.0.1:${server.address().port}`, API_KEY: key };
  return { service, demo, front, env };
}

/** Fails the writes of the message with this `eventId`, until the function that it returns is called. */
const failWritesOf = (service, eventId) =>
  service.intercept((call, next) => {
    if (call.input.Item?.e?.S === eventId) throw new AwsError('ValidationException', 'Injected');
    return next();
  });

test('every sample is one that a test runs, and the relay is short', () => {
  expect([unrun, GUIDE.match(/^```\w+/gm).length]).toEqual([[], 7]);
  expect(relay.split('\n').filter(Boolean).length).toBeLessThanOrEqual(40);
});

describe.skipIf(!POSTGRES && process.env.REQUIRE_POSTGRES !== '1')('the relay', () => {
  async function startOutbox(start?) {
    const shop = await startShop(start);
    const postgres = startPostgres();
    const { query } = postgres;
    query(schema);
    function startRelay(env = {}) {
      const child = spawn(process.execPath, ['--input-type=module', '--eval', relay], {
        cwd: join(__dirname, '../..'),
        env: { ...shop.env, DATABASE_URL: postgres.url, ...env },
      });
      const closed = once(child, 'close');
      const started = { errors: '', kill: () => (child.kill('SIGKILL') ? closed : undefined) };
      child.stderr.on('data', (data) => (started.errors += data));
      onTestFinished(async () => void (await started.kill()));
      return started;
    }
    return {
      ...shop,
      postgres,
      query,
      startRelay,
      /** `rows` is SQL for the application, the event id, the payload and the order key. */
      insert: (rows) =>
        query(`INSERT INTO outbox (event_type, application, event_id, payload, order_key)
          SELECT 'order.paid', a, e, p::json, k FROM (${rows}) AS given (a, e, p, k)`),
      left: () => query("SELECT string_agg(concat_ws(':', event_id, status), ' ' ORDER BY id) FROM outbox"),
      count: () => Number(query('SELECT count(*) FROM outbox')),
      pass: (minutes) =>
        query(
          `UPDATE outbox SET due_at = due_at - interval '${minutes} min', created_at = created_at - interval '${minutes} min'`,
        ),
    };
  }

  test('publishes what is committed, as it was written, also if a later row was committed first', async () => {
    const { service, demo, postgres, query, startRelay, insert, count, front } = await startOutbox();
    query('CREATE TABLE orders (id int, state text)');
    query(writeOrder.replace('1001-paid', 'undone').replace('COMMIT', 'ROLLBACK'));
    const slow = new pg.Client(postgres.url);
    await slow.connect();
    await slow.query(writeOrder.replace('COMMIT;', ''));
    const exact = '{"z": 12345678901234567890.10,\n "a": [1e400, "é\\u0000"]}';
    insert(`VALUES ('demo', 'exact', '${exact}', NULL)`);
    query("UPDATE outbox SET tags = '{order:7}', channels = '{eu}'");
    query(`INSERT INTO outbox (application, event_type, payload) VALUES ('demo', 'a', '[]'), ('demo', 'a', '[]')`);
    startRelay();
    await eventually(count).toBe(0);
    await slow.query('COMMIT');
    await slow.end();
    await eventually(() => [front.calls.length, count()]).toEqual([2, 0]);
    await service.settle();
    expect(bodiesAt(demo).sort()).toEqual(['[]', '[]', '{"order": 1001, "total": 49.90}', exact]);
    expect(await ok(service.api('GET', '/app/demo/msg/exact'))).toMatchObject({ tags: ['order:7'], channels: ['eu'] });
  });

  test.each(['before', 'after'])(
    'two run at once, one is killed %s its batch is stored, and every event arrives once',
    async (when) => {
      const { service, demo, front, startRelay, insert, count, pass } = await startOutbox();
      const other = await startTenant(service);
      insert(`SELECT (ARRAY['demo', '${other.appId}'])[n % 2 + 1], 'e' || n, '[' || n || ']', NULL
        FROM generate_series(1, 250) n`);
      let isHeld = false;
      front.handle = async (forward, nth) => {
        if (nth > 1) return forward();
        if (when === 'after') await forward();
        isHeld = true;
        return new Promise(() => {});
      };
      const doomed = startRelay();
      await eventually(() => isHeld).toBe(true);
      const survivor = startRelay();
      await eventually(count).toBe(100);
      expect(front.calls.flat().sort()).toEqual(series('e', 250).sort());

      await doomed.kill();
      pass(1);
      await eventually(count).toBe(0);
      await service.advance(MINUTE);
      const numbers = (tenant) => bodiesAt(tenant).map((body) => JSON.parse(body)[0]);
      const all = series('', 250).map(Number);
      expect([demo, other].map((tenant) => numbers(tenant).sort((a, b) => a - b))).toEqual(
        [0, 1].map((rest) => all.filter((n) => n % 2 === rest)),
      );
      expect(survivor.errors).toBe('');
    },
  );

  test('neither takes nor waits for a row that another is just claiming, and leaves its key alone', async () => {
    const { postgres, startRelay, insert, left } = await startOutbox();
    insert("VALUES ('demo', 'a1', '{}', 'a'), ('demo', 'a2', '{}', 'a'), ('demo', 'b1', '{}', 'b')");
    const other = new pg.Client(postgres.url);
    await other.connect();
    onTestFinished(() => other.end());
    await other.query("BEGIN; SELECT FROM outbox WHERE event_id = 'a1' FOR UPDATE");
    startRelay();
    await eventually(left).toBe('a1 a2');
    await other.query('ROLLBACK');
    await eventually(left).toBe('');
  });

  test.each(["'one'", 'n', 'NULL'])(
    'a claim looks at each row of a backlog only a few times, with the order key %s',
    (key) => {
      const ROWS = 3000;
      const { query } = startPostgres();
      query(`${schema} INSERT INTO outbox (application, event_type, payload, order_key)
        SELECT 'demo', 'a', '{}', ${key} FROM generate_series(1, ${ROWS}) n; ANALYZE outbox`);
      const [{ Plan }] = JSON.parse(
        query(`EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ${/CLAIM = `(.+?)`/s.exec(relay)[1]}`),
      );
      const rowsSeen = (step) =>
        step['Actual Loops'] *
          (step['Actual Rows'] + (step['Rows Removed by Filter'] ?? 0) + (step['Rows Removed by Join Filter'] ?? 0)) +
        (step.Plans ?? []).reduce((sum, inner) => sum + rowsSeen(inner), 0);
      expect(rowsSeen(Plan)).toBeLessThan(5 * ROWS);
    },
  );

  test('keeps the rows that can never be published, and goes on', async () => {
    const { service, demo, query, startRelay, insert, left, pass, front } = await startOutbox();
    const sized = (bytes) => `'["' || repeat('é', ${bytes / 2}) || '"]'`;
    insert(`VALUES ('absent', 'nobody', '{}', 'k'), ('demo', 'scalar', '1', 'k'), ('demo', 'after', '[0]', 'k'),
      ('demo', 'huge', ${sized(7_000_000)}, NULL), ('demo', 'big', ${sized(1_100_000)}, NULL),
      ('demo', 'deep', repeat('[', 3000) || repeat(']', 3000), NULL), ('demo', 'a "b"', '{}', NULL)`);
    insert(`SELECT 'demo', 'large' || n, ${sized(1_000_000)}, NULL FROM generate_series(1, 5) n`);
    const started = startRelay();
    await eventually(left).toBe('nobody:404 scalar:422 huge:413 big:413 deep:422 a "b":422');
    await eventually(() => query('SELECT count(due_at) FROM outbox')).toBe('0');
    await service.settle();
    expect([demo.requests.length, started.errors]).toEqual([6, '']);

    expect(query(alarm)).toBe('');
    pass(6);
    expect(query(alarm).split('\n')).toHaveLength(5);
    expect(query(alarm)).toContain('payload must be a JSON object or array');
    query("UPDATE outbox SET payload = '[1]', event_id = replace(event_id, ' \"b\"', '')");
    query(publishAgain);
    await eventually(left).toBe('nobody:404');
    expect(front.calls.flat().filter((id) => id === 'nobody')).toHaveLength(1);
    insert("VALUES ('demo', 'last', '{}', NULL)");
    query(removeAbsent);
    await eventually(left).toBe('');
    await service.settle();
    expect(demo.requests).toHaveLength(12);
  });

  test('loses nothing to a wrong key, a failing API or a restart of the database', async () => {
    const { service, demo, front, postgres, query, startRelay, insert, left, pass } = await startOutbox();
    insert("VALUES ('demo', 'e', '{}', NULL)");
    const wrong = startRelay({ API_KEY: 'wrong' });
    await eventually(() => wrong.errors).toContain('Not published: 401');
    await wrong.kill();
    const right = startRelay();
    for (const [reply, logged] of [
      [{ status: 404, text: 'An older release' }, '404 An older release'],
      [{ status: 503 }, 'Not published: 503'],
      ['reset', 'fetch failed'],
    ]) {
      front.handle = () => reply;
      pass(2);
      await eventually(() => right.errors).toContain(logged);
    }
    expect([left(), query(alarm)]).toEqual(['e', '1|demo||']);
    postgres.stop();
    await eventually(() => right.errors).toContain('ENOENT');
    postgres.start();
    front.handle = (forward) => forward();
    pass(1);
    await eventually(left).toBe('');
    await service.settle();
    expect(bodiesAt(demo)).toEqual(['{}']);
  });

  test('two keep the order of a key through a 429 and a 500, and other keys do not wait', async () => {
    const { service, demo, startRelay, insert, left, pass } = await startOutbox(startOrdered);
    const add = (...names) =>
      insert(
        `VALUES ${names.map((name) => `('demo', '${name}', '${JSON.stringify(named(name).payload)}', '${name[0]}')`)}`,
      );
    const unthrottle = service.intercept((call, next) => {
      if (call.input.Key?.sk.S === 'LOG') throw new AwsError('ProvisionedThroughputExceededException', 'Injected');
      return next();
    });
    add(...series('a', 4));
    startRelay();
    startRelay();
    await eventually(left).toBe('a1:429 a2 a3 a4');
    unthrottle();
    const repair = failWritesOf(service, 'a2');
    add(...series('b', 10));
    pass(1);
    await eventually(left).toBe('a2:500 a3 a4');
    repair();
    pass(1);
    await eventually(left).toBe('');
    await service.advance(5 * MINUTE);
    expect([demo.arrived('a'), demo.arrived('b')]).toEqual([series('a', 4), series('b', 10)]);
  });
});

test('the curl sample has a result for each customer', async () => {
  const { env } = await startShop();
  const { data } = JSON.parse((await run('bash', ['--norc', '-c', curl], { env })).stdout);
  expect(data.map(({ status }) => status)).toEqual([202, 404]);
});

describe.skipIf(LACKS_PYTHON)('Python', () => {
  const NO_WAITS = 'import time; time.sleep = lambda seconds: None';
  const runPython = async (env, more = '') =>
    (await run(PYTHON, ['-I', '-c', [NO_WAITS, python, more].join('\n')], { env })).stdout;

  test('publishes with every digit, and returns what is refused', async () => {
    const { service, demo, env } = await startShop();
    const more = `big = {**paid, "eventId": "big", "payload": {"n": 2**70, "s": "\\u00e9"}}
print([(m["application"], r["status"]) for m, r in publish([{**paid, "application": "absent"}, big])])`;
    expect(await runPython(env, more)).toBe("[('absent', 404)]\n");
    await service.settle();
    expect(bodiesAt(demo).sort()).toEqual(['{"n": 1180591620717411303424, "s": "\\u00e9"}', '{"total": 4990}']);
  });

  test('retries a 503, a failed message and a lost response, and the event arrives once', async () => {
    const { service, demo, front, env } = await startShop();
    const steps = [
      () => ({ status: 503 }),
      (forward) => forward().finally(failWritesOf(service, 'order-1004-paid')),
      (forward) => forward().then(() => 'reset'),
      (forward) => forward(),
    ];
    front.handle = (forward, nth) => steps[nth - 1](forward);
    expect([await runPython(env), front.calls.length]).toEqual(['', 4]);
    await service.settle();
    expect(bodiesAt(demo)).toEqual(['{"total": 4990}']);
  });

  test('raises at once for a wrong key, and after five tries in an outage', async () => {
    const { front, env } = await startShop();
    await expect(runPython({ ...env, API_KEY: 'wrong' })).rejects.toThrow(/published: 401 .*The key is wrong/);
    front.handle = () => ({ status: 503 });
    await expect(runPython(env)).rejects.toThrow('Not all were published: 503');
    expect(front.calls).toHaveLength(1 + 5);
  });
});
