BEGIN;

CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL, 
    CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 3f1a

ALTER TABLE orders ADD COLUMN shipped_at TIMESTAMP WITH TIME ZONE;

ALTER TABLE orders ADD FOREIGN KEY(customer_id) REFERENCES customers (id);

ALTER TABLE customers RENAME name TO full_name;

INSERT INTO alembic_version (version_num) VALUES ('3f1a') RETURNING alembic_version.version_num;

COMMIT;
