/* Rows as one transaction for the sqlite3 shell. */
#include "db/sqlite/connection.h"
#include "db/statements.h"

/* Foreign keys are deferred for the whole script, so a cycle needs no statements. */
DbLoad *sqlite_script(const DbLoadSpec *spec, DbEmit emit, void *output, GError **error)
{
    bool mismatched = false, switches_triggers = false;
    FOR_EACH(const DbTable, table, spec->schema->tables) {
        mismatched |= sqlite_has_mismatched_key(table);
        switches_triggers |= spec->no_triggers && spec->rows[table->index] && table->triggers->len;
    }
    g_autofree char *head = g_strconcat(
        switches_triggers ? ".dbconfig enable_trigger off\n" : "",
        mismatched ? "PRAGMA foreign_keys = OFF; -- the schema has a foreign key that SQLite cannot enforce\n"
                   : "",
        "BEGIN;\nPRAGMA defer_foreign_keys = ON;\n", NULL);
    const char *tail = switches_triggers ? "COMMIT;\n.dbconfig enable_trigger on\n" : "COMMIT;\n";
    return emit(output, head, strlen(head), error) ? db_load_as_statements(SQL_SQLITE, tail, emit, output)
                                                   : NULL;
}
