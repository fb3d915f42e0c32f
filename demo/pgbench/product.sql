-- Fault: the product list asks for each of its rows in a statement of its own (N+1).
\set product random(1, :products)
SELECT name, price FROM shop.products WHERE id = :product;
