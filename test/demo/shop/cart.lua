local cart = {}

--- The price of everything in the cart, in cents.
function cart.total(items)
  local sum = 0
  for _, item in ipairs(items) do
    sum = sum + item.price
  end
  return sum
end

function cart.count(items)
  local count = 0
  for _, item in ipairs(items) do
    count = count + item.quantity
  end
  return count
end

return cart
