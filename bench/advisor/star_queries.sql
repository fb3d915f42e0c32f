SELECT h.title, sum(s.amount) FROM sales s JOIN shows h USING (show_id) WHERE h.artist_id = 77 GROUP BY 1;
SELECT b.email, (SELECT sum(amount) FROM sales s WHERE s.buyer_id = b.buyer_id) FROM buyers b
WHERE b.tier = 'gold' AND b.city = 'City 7';
SELECT venue_id, sum(amount) FROM sales WHERE day_id BETWEEN 700 AND 713 GROUP BY 1 ORDER BY 2 DESC LIMIT 10;
SELECT d.year, sum(s.tickets) FROM sales s JOIN days d USING (day_id) WHERE s.venue_id = 42 GROUP BY 1;
SELECT s.sale_id, r.reason FROM sales s JOIN refunds r USING (sale_id) WHERE s.buyer_id = 1234;
SELECT count(*) FROM sales s JOIN shows h USING (show_id)
WHERE h.artist_id = 5 AND s.tickets = 6 AND s.amount > (SELECT 1.5 * avg(amount) FROM sales o WHERE o.show_id = h.show_id);
SELECT d.year, d.month, sum(s.amount) FROM sales s JOIN days d USING (day_id) GROUP BY 1, 2 ORDER BY 1, 2;
SELECT v.region, sum(s.amount) FROM sales s JOIN venues v USING (venue_id) JOIN days d USING (day_id)
WHERE d.year = 2023 AND d.month = 6 GROUP BY 1;
SELECT h.genre, count(*) FROM sales s JOIN shows h USING (show_id) JOIN venues v USING (venue_id)
WHERE v.city = 'City 15' GROUP BY 1 ORDER BY 2 DESC;
SELECT v.name, count(*), avg(s.amount) FROM sales s JOIN venues v USING (venue_id) WHERE s.channel = 'phone' GROUP BY 1;
SELECT sale_id, amount, reference FROM sales ORDER BY amount DESC LIMIT 25;
SELECT b.email FROM buyers b WHERE b.joined >= '2024-10-25'
AND NOT EXISTS (SELECT FROM sales s WHERE s.buyer_id = b.buyer_id AND s.tickets > 3);
SELECT h.title FROM shows h WHERE h.genre = 'Genre 39'
AND EXISTS (SELECT FROM sales s JOIN refunds r USING (sale_id) WHERE s.show_id = h.show_id AND r.amount > 190);
SELECT v.name, (SELECT max(day_id) FROM sales s WHERE s.venue_id = v.venue_id AND s.tickets = 6) FROM venues v
WHERE v.region = 'Region 3' AND v.seats > 15000;
SELECT b.city, sum(s.amount) FROM sales s JOIN buyers b USING (buyer_id) JOIN shows h USING (show_id)
WHERE b.tier = 'gold' AND h.genre = 'Genre 0' GROUP BY 1;
SELECT r.reason, sum(r.amount) FROM refunds r JOIN sales s USING (sale_id) WHERE s.day_id >= 1440 GROUP BY 1;
SELECT b.email, last.day_id, last.amount FROM buyers b,
LATERAL (SELECT day_id, amount FROM sales s WHERE s.buyer_id = b.buyer_id ORDER BY day_id DESC LIMIT 1) last
WHERE b.joined = '2020-02-02';
SELECT buyer_id, sum(tickets) FROM sales GROUP BY 1 HAVING sum(tickets) > 70;
SELECT s.*, h.title FROM sales s JOIN shows h USING (show_id) JOIN buyers b USING (buyer_id)
WHERE lower(b.email) = 'buyer4321@example.org';
WITH monthly AS (SELECT show_id, sum(amount) AS taken FROM sales WHERE day_id BETWEEN 365 AND 395 GROUP BY 1)
SELECT h.title, m.taken FROM monthly m JOIN shows h USING (show_id) WHERE m.taken > (SELECT 4 * avg(taken) FROM monthly);
