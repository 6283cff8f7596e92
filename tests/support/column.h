/* A column to draw values for, in a table that no engine has. */
#pragma once

#include "values/drawer.h"

/* 2025-01-01 */
#define COLUMN_NOW (INT64_C(1735689600) * SQL_SECOND)

extern const SqlType column_text, column_int, column_bigint, column_money, column_bool, column_date,
    column_timestamp, column_json;

/* The test may change `domain` and `spec` before it makes the drawer. */
typedef struct {
    Arena *arena;
    DbTable table;
    DbColumn column;
    SqlDomain domain;
    DrawerSpec spec;
    const Drawer *drawer;
} Column;

Column *column_new(Arena *arena, const char *table, const char *name, const SqlType *type);
void column_set_default(Column *column, const char *sql);

/* Settings with nothing given. */
ColumnSettings *column_settings(Column *column);

const Drawer *column_drawer(Column *column);
SqlValue column_draw(Column *column, uint64_t row);
SqlValue column_nth(Column *column, uint64_t index);

/* A value for people, in the column's arena. */
const char *column_show(const Column *column, SqlValue value);

/* Checks `count` draws against the domain and, if the column is distinct, as many of its first, scattered and
 * last indexes for repeats. */
void column_check(Column *column, uint64_t count);

/* The share of 4,000 draws that show as `text`. */
double column_share(Column *column, const char *text);
