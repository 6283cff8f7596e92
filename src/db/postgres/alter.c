#include "db/postgres/postgres.h"

/* The model also gives a table the constraints of its columns' domains, and of its partitions. */
static const char statement_query[] =
    "WITH given (rel, name) AS (VALUES (%s::regclass, %s::name))"
    " SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I;', rel, name) FROM given JOIN pg_constraint"
    "  ON conrelid = rel AND conname = name WHERE NOT %s"
    " UNION ALL SELECT format('DROP INDEX %%s;', indexrelid::regclass) FROM given JOIN pg_index ON indrelid "
    "= rel"
    "  JOIN pg_class c ON c.oid = indexrelid AND relname = name WHERE NOT %s"
    " UNION ALL SELECT format('ALTER TABLE %%s ALTER %%I %s NOT NULL;', rel, name) FROM given JOIN "
    "pg_attribute"
    "  ON attrelid = rel AND attname = name WHERE %s AND attnotnull = %s";

bool pg_alter(Db *db, const DbAlteration *alteration, GString *out, GError **error)
{
    const DbColumn *column = alteration->column;
    const char *name = column                  ? column->name
                       : alteration->key       ? alteration->key->name
                       : alteration->check     ? alteration->check->name
                       : alteration->reference ? alteration->reference->name
                                               : NULL;
    if (!name)
        return true;
    const char *is_column = column ? "true" : "false";
    bool drops = column && column->not_null;
    g_autofree char *table = pg_literal(alteration->table->sql_name), *literal = pg_literal(name);
    g_autofree char *sql = g_strdup_printf(statement_query, table, literal, is_column, is_column,
                                           drops ? "DROP" : "SET", is_column, drops ? "true" : "false");
    g_autoptr(PGresult) result = pg_fetch(((PgDb *)db)->link, sql, error);
    if (!result)
        return false;
    if (!PQntuples(result))
        return error_set(error, ERROR_REJECTED,
                         "it belongs to a domain or a partition, and not to the table");
    g_string_append(out, PQgetvalue(result, 0, 0));
    if (alteration->new_check)
        g_string_append_printf(out, "ALTER TABLE %s ADD CONSTRAINT dbassay_mutant CHECK (%s);",
                               alteration->table->sql_name, alteration->new_check);
    return true;
}
