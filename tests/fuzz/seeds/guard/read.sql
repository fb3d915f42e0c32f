WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) /* a /* nested */ comment */
SELECT r.n AS "a""b", E'\'', $x$;$x$, U&'\0041', 0x1F, 1_000.5e-3, a[1]::text, lower($1) FROM r, (VALUES (1)) v(a); -- end
