// Amounts are in cents.
export const FREE_SHIPPING_FROM = 5000;
const SHIPPING = 490;

/** @param {number} subtotal */
export function shipping(subtotal) {
  return subtotal === 0 || subtotal >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
}

/** @param {number[]} prices */
export function total(prices) {
  const subtotal = prices.reduce((sum, price) => sum + price, 0);
  return subtotal + shipping(subtotal);
}
