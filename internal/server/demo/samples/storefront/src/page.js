import { total } from './cart.js';

/** @type {number[]} */
const prices = [];

for (const button of document.querySelectorAll('button')) {
  button.addEventListener('click', () => {
    prices.push(Number(button.dataset.price));
    document.querySelector('#total').value = `$${(total(prices) / 100).toFixed(2)}`;
  });
}
