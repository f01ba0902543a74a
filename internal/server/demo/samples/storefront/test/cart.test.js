import assert from 'node:assert/strict';
import test from 'node:test';
import { shipping } from '../src/cart.js';

test('shipping is free from the threshold on', () => {
  assert.equal(shipping(4999), 490);
  assert.equal(shipping(5000), 0);
});
