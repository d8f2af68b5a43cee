import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { describeCatalog } from '../../../src/extension/reply/catalog-summary.js';
import { searchTerms } from '../../../src/extension/reply/search-terms.js';
import { ToolSearch } from '../../../src/extension/reply/search.js';

const tool = (name: string, description = '', properties = {}) => ({
  name,
  description,
  server: name.includes('__') ? name.split('__')[0] : undefined,
  parameters: { type: 'object', properties },
});
const search = new ToolSearch([
  tool('roll_dice', 'Rolls dice.'),
  tool('inn__search', 'Looks through the guest book.'),
  tool('inn__bookRoom', 'Reserves a bed.', {
    season: { enum: ['winter'], description: 'When the stay begins.' },
  }),
  tool('map__search', 'Finds a café or a town.'),
  tool('map__list-roads', 'Names the ways out.'),
  tool('sky__a', '查询城市的天气预报'),
  tool('sky__b', 'カレンダーに予定を追加する'),
  tool('sky__c', '주식의 가격을 조회합니다'),
  tool('sky__d', 'Показывает погоду'),
]);
const many = (servers: number, count: number) =>
  Array.from({ length: count }, (_, index) =>
    tool(`server${index % servers}__do_thing_${index}`, `Handles topic${index}.`),
  );

void t.test('names find exactly their tools, with or without the server', async (t) => {
  t.strictSame(search.find('map__search, `roll_dice` bookroom', 8).slice(0, 3), [
    'map__search',
    'roll_dice',
    'inn__bookRoom',
  ]);
  t.strictSame(search.find('list-roads bookRoom', 8), ['map__list-roads', 'inn__bookRoom']);
  t.strictSame(search.find('search', 8), ['inn__search', 'map__search']);
  t.strictSame(search.find('reserve a bed, then roll_dice', 8), ['roll_dice', 'inn__bookRoom']);
  t.strictSame(search.find('search for a town', 1), ['map__search'], 'in a sentence, a name is a word');
});

void t.test('words find a tool in any form and script', async (t) => {
  const expected = {
    'booking rooms': 'inn__bookRoom',
    winter: 'inn__bookRoom',
    road: 'map__list-roads',
    CAFES: 'map__search',
    明天天气怎么样: 'sky__a',
    ｶﾚﾝﾀﾞｰ: 'sky__b',
    가격: 'sky__c',
    погод: 'sky__d',
  };
  for (const [query, name] of Object.entries(expected)) t.equal(search.find(query, 8)[0], name, query);
  for (const query of ['', ' , ', 'the of', 'zeppelin', 'constructor __proto__'])
    t.strictSame(search.find(query, 8), []);
});

void t.test('terms are split at case and script, and keep the marks that make a letter', async (t) => {
  t.strictSame(searchTerms('getHTTPLog x_y'), ['gethttplog', 'get', 'http', 'log', 'x', 'y']);
  t.strictSame(searchTerms('Zoë的猫'), [...searchTerms('zoe'), '的猫', '的', '猫']);
  t.strictSame(searchTerms('किताब ガス'), ['किताब', 'ガス']);
});

void t.test('each of 10,000 tools can be found', async (t) => {
  const tools = many(100, 10_000);
  const large = new ToolSearch(tools);
  t.strictSame(large.find('do_thing_9999', 8), ['server99__do_thing_9999']);
  t.equal(large.find('handle topic7777', 8)[0], 'server77__do_thing_7777');
  t.equal(large.find('thing', 8).length, 8);
});

void t.test('the catalog names every server before any tool, and shares the rest fairly', async (t) => {
  const tools = ['b__one', 'a__four', 'a__one', 'a__three', 'a__two', 'b__two', 'own'].map((name) =>
    tool(name),
  );
  t.equal(describeCatalog(tools, 100), 'a: four, one, three, two\nb: one, two\nother: own');
  t.equal(describeCatalog(tools, 34), 'a: four, …\nb: one, two\nother: own');
  t.equal(describeCatalog(tools, 9), 'a\nb\nother');
  t.equal(describeCatalog(many(70, 527), 35), 'server0\nserver1\n(68 more servers)');
  t.equal(describeCatalog([{ name: 'My_Inn__book_x1', server: 'My Inn' }], 99), 'My Inn: book_x1');
});

void t.test('it keeps to its limit, whatever the number or order of tools', async (t) => {
  const size = fc.constantFrom([1, 0], [3, 40], [70, 527], [1, 10_000], [2000, 10_000]);
  const property = fc.property(size, fc.nat(4000), ([servers, count], limit) => {
    const tools = many(servers, count);
    const text = describeCatalog(tools, limit);
    assert.ok(text.length <= limit);
    assert.ok(count < 500 || text.length > limit - 40, 'and uses it');
    assert.equal(describeCatalog(tools.toReversed(), limit), text);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 3, numRuns: 40 }));
});
