/* Column types, as the engines' catalogs describe them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SQL_SQLITE, SQL_POSTGRES, SQL_MARIADB, SQL_MYSQL } SqlDialect;

static inline bool sql_is_mysql_family(SqlDialect dialect)
{
    return dialect == SQL_MARIADB || dialect == SQL_MYSQL;
}

/* The comment on each kind names the SqlValue kind that holds its values. Text is the engine's input form. */
typedef enum {
    SQL_TYPE_OTHER,      /* SQL_TEXT (MySQL geometry: SQL_BLOB). `name` tells which: inet, point, ltree... */
    SQL_TYPE_ANY,        /* any kind: a SQLite column declared ANY or with no type */
    SQL_TYPE_BOOLEAN,    /* SQL_BOOL; also MySQL's tinyint(1) and bit(1) */
    SQL_TYPE_INTEGER,    /* SQL_INT; also MySQL's bit(n) and year */
    SQL_TYPE_DECIMAL,    /* SQL_DECIMAL; also money */
    SQL_TYPE_FLOAT,      /* SQL_DECIMAL or SQL_REAL */
    SQL_TYPE_TEXT,       /* SQL_TEXT */
    SQL_TYPE_BINARY,     /* SQL_BLOB */
    SQL_TYPE_DATE,       /* SQL_DATE */
    SQL_TYPE_TIME,       /* SQL_TIME */
    SQL_TYPE_TIMESTAMP,  /* SQL_TIMESTAMP */
    SQL_TYPE_INTERVAL,   /* SQL_INTERVAL */
    SQL_TYPE_UUID,       /* SQL_TEXT, in lower case */
    SQL_TYPE_JSON,       /* SQL_TEXT */
    SQL_TYPE_ENUM,       /* SQL_TEXT: one of `labels` */
    SQL_TYPE_SET,        /* SQL_TEXT: some of `labels`, joined by commas */
    SQL_TYPE_BITS,       /* SQL_TEXT of 0 and 1: PostgreSQL's bit and varbit */
    SQL_TYPE_ARRAY,      /* SQL_TEXT, of `element` */
    SQL_TYPE_RANGE,      /* SQL_TEXT, of `element` */
    SQL_TYPE_MULTIRANGE, /* SQL_TEXT; `element` is the type of the bounds */
    SQL_TYPE_COMPOSITE,  /* SQL_TEXT, of `fields` */
} SqlTypeKind;

typedef struct SqlType SqlType;
struct SqlType {
    SqlTypeKind kind;
    const char *name;     /* the base type in lower case, without arguments: int4, varchar, jsonb, geometry */
    const char *declared; /* as the engine writes it in DDL and casts */
    int64_t min, max;     /* INTEGER, and DATE, TIME and TIMESTAMP in their values' units; both 0: no limit */
    bool is_unsigned;
    int precision; /* DECIMAL: digits, 0 if open. FLOAT: bits of mantissa. TIME, TIMESTAMP: second's digits */
    int scale;     /* DECIMAL with a precision: digits after the point */
    int64_t length;       /* TEXT: characters. BINARY: bytes. BITS: bits. vector: dimensions. 0: no limit */
    bool length_in_bytes; /* TEXT whose limit counts bytes */
    bool padded;          /* char(n), binary(n), bit(n) */
    bool ascii_only;      /* the character set cannot hold all of Unicode */
    bool ignores_case;    /* citext, or a collation that equates case or accents */
    bool sorts_by_bytes;  /* TEXT whose `<` is that of memcmp */
    bool with_zone;       /* TIME, TIMESTAMP: values are UTC */
    const char *shape;    /* geometry: point, linestring, polygon...; NULL for any */
    int srid;
    const char **labels;
    size_t label_count;
    const SqlType *element;
    const SqlType **fields;
    size_t field_count;
};
