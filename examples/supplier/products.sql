CREATE TABLE products (
    sku        varchar(8) PRIMARY KEY,
    name       varchar(40) NOT NULL,
    price      numeric(8, 2) NOT NULL CHECK (price > 0),
    valid_from date NOT NULL
);
