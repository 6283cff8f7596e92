/* The outline of the schema that a run's statements saw. Tables go by their labels. */
#pragma once

#include "store/store.h"

/* Positions count from 0, and come in order, before the references. */
void store_add_column(Store *store, const char *table, int position, const char *name, bool is_key);
void store_add_reference(Store *store, const char *table, const char *column, const char *parent);

/* Adds the tables that `to` lacks. */
void store_copy_tables(Store *from, Store *to);
