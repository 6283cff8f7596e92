/* PostgreSQL's types as ours. */
#pragma once

#include "db/postgres/link.h"

typedef struct PgTypes PgTypes;

/* What it returns lives in `arena`. */
PgTypes *pg_types_read(PGconn *link, Arena *arena, GError **error);
void pg_types_free(PgTypes *types);

/* `declared` is what format_type gives. A collation of 0 is the type's own. */
SqlType pg_types_resolve(const PgTypes *types, Oid oid, const char *declared, Oid collation);

bool pg_types_ignore_case(const PgTypes *types, Oid collation);

/* Gives a column the NOT NULL and the default of its domains, and its table the CHECKs of all domains within
 * its type. */
void pg_types_constrain(const PgTypes *types, Oid type, DbTable *table, DbColumn *column);

/* A check whose name and text are copied into `arena`. */
DbCheck *pg_new_check(Arena *arena, const char *name, const char *text);

/* A result's cell. Its bytes are those of `text`, or live in `arena`. */
SqlValue pg_parse_value(Oid oid, const char *text, size_t length, Arena *arena);
