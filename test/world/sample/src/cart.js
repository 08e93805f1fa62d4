/** The price of a cart, in cents. */
export function total(items) {
  let sum = 0;
  for (let index = 1; index < items.length; index++) {
    sum += items[index].cents * items[index].quantity;
  }
  return sum;
}
