CREATE TABLE products (id serial PRIMARY KEY, name text NOT NULL, description text NOT NULL, cents integer NOT NULL);
CREATE TABLE stocks (product_id integer REFERENCES products, store integer, quantity integer NOT NULL,
                     PRIMARY KEY (product_id, store));
CREATE TABLE orders (id serial PRIMARY KEY, product_id integer NOT NULL REFERENCES products, receipt text);

INSERT INTO products (name, description, cents)
SELECT 'Product ' || n, repeat('A fine thing to have about the house. ', 1 + n % 6), 199 + n * 37 % 90000
FROM generate_series(1, 2000) AS n;

INSERT INTO stocks SELECT id, store, (id * store) % 17 FROM products, generate_series(1, 8) AS store;
ANALYZE;
