-- One visit to the shop.
\set order random(1, :orders)
\set customer random(1, :customers)
\set product random(1, :products)
\set first random(1, :products - 12)
\set last :first + 11
\set typed random(10000, 99999)

-- The category page. Fault: the function scans the reviews for each of its rows.
SELECT id, name, shop.average_rating(id) AS rating FROM shop.products WHERE id BETWEEN :first AND :last;

-- Checkout. Fault: no index leads from an order to its items.
SELECT p.name, i.quantity, i.unit_price FROM shop.order_items i JOIN shop.products p ON p.id = i.product_id
WHERE i.order_id = :order;
SELECT sum(quantity * unit_price) AS due FROM shop.order_items WHERE order_id = :order;

-- Support looks for a customer. Fault: the pattern begins with a wildcard.
SELECT id, email FROM shop.customers WHERE email LIKE '%:typed%' LIMIT 20;

-- These are served by their indexes.
SELECT id, status, total FROM shop.orders WHERE customer_id = :customer ORDER BY created_at DESC LIMIT 10;
SELECT rating, body FROM shop.reviews WHERE customer_id = :customer;
SELECT count(*) AS sold FROM shop.order_items WHERE product_id = :product;
