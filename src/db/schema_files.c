/* Loads users' schema files into a scratch database. */
#include "base/text.h"
#include "db/guess.h"
#include "db/migrations.h"

#include <stdio.h>

enum { MOST_FILE_BYTES = 1 << 30 };

static bool is_sqlite_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    bool found = fread(head, sizeof head, 1, file) == 1 && memcmp(head, magic, sizeof magic) == 0;
    fclose(file);
    return found;
}

static bool add_file(GArray *scripts, const char *path, Arena *arena, GError **error)
{
    if (is_sqlite_database(path))
        return error_set(error, ERROR_INPUT, "%s is a SQLite database, not a schema file; name it in --db",
                         path);
    char *text = text_read_file(path, MOST_FILE_BYTES, error);
    if (!text)
        return false;
    db_keep_up_part(text);
    DbScript script = {g_str_equal(path, "-") ? "standard input" : arena_strdup(arena, path),
                       arena_own(arena, text, g_free)};
    g_array_append_val(scripts, script);
    return true;
}

static bool add_path(GArray *scripts, const char *path, Arena *arena, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return add_file(scripts, path, arena, error);
    g_autoptr(GPtrArray) files = db_list_migrations(path, error);
    for (guint i = 0; files && i < files->len; i++)
        if (!add_file(scripts, files->pdata[i], arena, error))
            return false;
    return files != NULL;
}

static Db *run_scripts(const DbScript *scripts, size_t count, SqlDialect dialect, const DbUrl *server,
                       GError **error)
{
    g_autoptr(Db) db = db_engine_for(dialect)->open_scratch(dialect, server, error);
    for (size_t i = 0; db && i < count; i++)
        if (!db->engine->run_script(db, &scripts[i], error))
            return NULL;
    return g_steal_pointer(&db);
}

static Db *run_as_sqlite(const DbScript *scripts, size_t count, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Db) db = run_scripts(scripts, count, SQL_SQLITE, NULL, &cause);
    if (db)
        return db_refuse_foreign_types(db, scripts, count, error) ? g_steal_pointer(&db) : NULL;
    SqlDialect guess = db_guess_dialect(scripts, count);
    bool advise = guess != SQL_SQLITE || strstr(cause->message, "syntax error");
    error_set(error, (ErrorCode)cause->code, "%s%s%s", cause->message, advise ? "; " : "",
              advise ? db_guess_advice(guess) : "");
    return NULL;
}

Db *db_open_files(const char *const *paths, const SqlDialect *dialect, const DbUrl *scratch, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(DbScript));
    for (; paths && *paths; paths++)
        if (!add_path(list, *paths, &arena, error))
            return NULL;
    const DbScript *scripts = (DbScript *)list->data;
    return dialect ? run_scripts(scripts, list->len, *dialect, scratch, error)
                   : run_as_sqlite(scripts, list->len, error);
}

SqlDialect db_guess_files(const GPtrArray *paths)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(DbScript));
    FOR_EACH(const char, path, paths)
        if (!add_path(list, path, &arena, NULL))
            return SQL_SQLITE;
    return db_guess_dialect((DbScript *)list->data, list->len);
}

DbSchema *db_schema_of_definitions(SqlDialect dialect, const char *const *statements)
{
    /* Each script has a cost that grows with the schema, so first try them as one. */
    g_autofree char *all = g_strjoinv("\n;\n", (char **)statements);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Db) db = run_scripts(&(DbScript){"", all}, 1, dialect, NULL, &failure);
    if (failure)
        db = db_engine_for(dialect)->open_scratch(dialect, NULL, NULL);
    for (; failure && db && *statements; statements++)
        db->engine->run_script(db, &(DbScript){"", *statements}, NULL);
    return db ? db_read_schema(db, NULL) : NULL;
}
