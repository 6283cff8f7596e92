#include "db/postgres/pristine.h"

#include "db/postgres/roles.h"
#include "sql/script.h"

#include <errno.h>
#include <stdio.h>

#define IN_USER_SCHEMA(COLUMN) COLUMN " IN (SELECT oid FROM spaces)"

static const char definitions_query[] =
    "WITH spaces AS (SELECT oid, nspname FROM pg_namespace n WHERE " PG_IS_USER_SCHEMA "),"
    " rels AS (SELECT oid, relnamespace, relname, relkind, relpersistence, relrowsecurity, relpartbound"
    "  FROM pg_class WHERE " IN_USER_SCHEMA(
        "relnamespace") ")"
                        " SELECT count(*), sum(hashtextextended(line, 0)) FROM (SELECT spaces::text FROM "
                        "spaces"
                        " UNION ALL SELECT rels::text FROM rels"
                        " UNION ALL SELECT (attrelid, attname, atttypid, atttypmod, attnotnull, "
                        "attcollation, attidentity)::text"
                        "  FROM pg_attribute JOIN rels ON oid = attrelid WHERE attnum > 0 AND NOT "
                        "attisdropped"
                        " UNION ALL SELECT x::text FROM pg_attrdef x UNION ALL SELECT x::text FROM "
                        "pg_constraint x"
                        "  WHERE oid >= 16384"
                        " UNION ALL SELECT x::text FROM pg_trigger x UNION ALL SELECT x::text FROM "
                        "pg_rewrite x WHERE oid >= 16384"
                        " UNION ALL SELECT x::text FROM pg_proc x WHERE oid >= 16384"
                        " UNION ALL SELECT (oid, typname)::text FROM pg_type WHERE " IN_USER_SCHEMA(
                            "typnamespace") " UNION ALL SELECT x::text FROM pg_enum x UNION ALL SELECT "
                                            "x::text FROM pg_policy x"
                                            " UNION ALL SELECT x::text FROM pg_sequence x JOIN rels ON oid = "
                                            "seqrelid"
                                            " UNION ALL SELECT x::text FROM pg_inherits x) lines(line)";

char *pg_read_definitions(Db *db, GError **error)
{
    return db_query_text(db, definitions_query, error);
}

/* What the server, the database and the role set, but for what concerns the server's own disks and libraries.
 * An application's own settings are not in pg_settings. */
static const char settings_query[] =
    "SELECT format('SET %I TO %s', name, CASE WHEN name <> 'search_path' THEN quote_literal(value) ELSE"
    "  (SELECT string_agg(quote_literal(CASE WHEN part = '$user' THEN current_user::text ELSE part END), ', "
    "')"
    "   FROM regexp_matches(value, '\"((?:[^\"]|\"\")*)\"|([^\\s,]+)', 'g') m,"
    "    coalesce(replace(m[1], '\"\"', '\"'), lower(m[2])) part) END) AS statement"
    " FROM (SELECT name, current_setting(name) FROM pg_settings WHERE context = 'user' AND (name = "
    "'search_path'"
    "   OR source NOT IN ('default', 'override') AND name !~"
    "    "
    "'^(application_name|client_encoding|synchronous_commit|transaction_|password_|log_)|tablespace|"
    "libraries')"
    "  UNION SELECT name, current_setting(name, true) FROM pg_db_role_setting, unnest(setconfig) item,"
    "   split_part(item, '=', 1) name WHERE name ~ '\\.') found(name, value) WHERE value IS NOT NULL";

/* Ways to create a database that sorts as this one does, the closest first. */
static const char locales_query[] =
    "SELECT unnest(array_remove(ARRAY["
    "  CASE WHEN provider = 'i' THEN base || icu END,"
    "  CASE WHEN provider = 'b' THEN base || format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', locale) "
    "END,"
    "  CASE WHEN provider = 'c' THEN base END,"
    "  CASE WHEN provider = 'i' OR datcollate !~ '^(C|POSIX)(\\.|$)' THEN 'ENCODING UTF8' || icu END], NULL))"
    "  AS clause"
    " FROM pg_database d, to_jsonb(d) j, coalesce(j->>'datlocprovider', 'c') provider,"
    "  coalesce(j->>'datlocale', j->>'daticulocale', replace(split_part(datcollate, '.', 1), '_', '-')) "
    "locale,"
    "  format('ENCODING %L LC_COLLATE %L LC_CTYPE %L', pg_encoding_to_char(encoding), datcollate, datctype) "
    "base,"
    "  format(' LOCALE_PROVIDER icu ICU_LOCALE %L', locale) icu WHERE datname = current_database()";

static GPtrArray *fetch_list(PGconn *link, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = pg_fetch(link, sql, error);
    GPtrArray *list = result ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (int row = 0; row < PQntuples(result); row++)
        g_ptr_array_add(list, g_strdup(PQgetvalue(result, row, 0)));
    return list;
}

void pg_pristine_free(DbPristine *base)
{
    PgPristine *pristine = (PgPristine *)base;
    pg_scratch_free(pristine->scratch);
    g_ptr_array_unref(pristine->settings);
    g_free(pristine->first_schema);
    g_free(pristine->definitions);
    g_free(pristine->files);
    g_free(pristine);
}

/* Frozen rows are not written again by those who read them. */
static bool freeze(PgPristine *pristine, int64_t *oid, GError **error)
{
    g_autoptr(PgAddress) inside =
        pg_address_with(pristine->scratch->admin, "dbname", pristine->scratch->name);
    g_autoptr(Db) db = pg_open_at(inside, NULL, error);
    int64_t unlogged = 0;
    if (!db ||
        !db_execute(db, "DROP SCHEMA " PG_HELPER_SCHEMA " CASCADE; SET search_path = pg_catalog", error) ||
        !db_execute(db, "VACUUM (ANALYZE)", error) || !db_execute(db, "VACUUM (FREEZE)", error))
        return false;
    /* A new session saves the cache that later ones start from. */
    db_close(db);
    db = pg_open_at(inside, NULL, error);
    bool done =
        db && (pristine->definitions = pg_read_definitions(db, error)) &&
        db_query_integer(db, "SELECT count(*) FROM pg_class WHERE relpersistence = 'u'", &unlogged, error) &&
        db_query_integer(db, "SELECT oid FROM pg_database WHERE datname = current_database()", oid, error);
    pristine->has_unlogged = unlogged > 0;
    return done;
}

/* The restart would remove the saved cache. Each copy's first session would then write one, which costs time
 * and looks like a change to the catalogs. */
static bool restart_and_take_files(PgPristine *pristine, int64_t oid, GError **error)
{
    PgServer *server = pristine->scratch->server;
    g_autofree char *folder = pg_server_database_folder(server, oid);
    g_autofree char *cache = g_build_filename(folder, "pg_internal.init", NULL);
    g_autofree char *hidden = g_build_filename(folder, "hidden", NULL);
    rename(cache, hidden);
    if (!pg_server_open_port(server, error))
        return false;
    rename(hidden, cache);
    pristine->files = g_build_filename(pg_server_socket_folder(server), "pristine", NULL);
    return rename(folder, pristine->files) == 0 ||
           error_set(error, ERROR_FAILURE, "cannot move %s: %s", folder, g_strerror(errno));
}

/* Takes over `db`, also on failure. */
static DbPristine *adopt(PgDb *db, GPtrArray *settings, const char *first_schema, GError **error)
{
    PgPristine *pristine = g_new0(PgPristine, 1);
    g_autoptr(DbPristine) base = &pristine->base;
    *base = (DbPristine){&db_postgres_copier, SQL_POSTGRES};
    pristine->settings = g_ptr_array_ref(settings);
    pristine->first_schema = g_strdup(first_schema);
    PgScratch *scratch = pristine->scratch = g_steal_pointer(&db->scratch);
    db_close(&db->base);
    int64_t oid = 0;
    /* The databases that an application creates start from template1. */
    if (scratch->server && (!pg_allow_trigger_switches(scratch->admin, scratch->name, error) ||
                            !pg_allow_trigger_switches(scratch->admin, "template1", error)))
        return NULL;
    if (!freeze(pristine, &oid, error) ||
        !pg_runf(scratch->claim, error,
                 "ALTER DATABASE %s OWNER TO CURRENT_USER; ALTER DATABASE %s ALLOW_CONNECTIONS false",
                 scratch->name, scratch->name))
        return NULL;
    if (scratch->server) {
        if (!restart_and_take_files(pristine, oid, error))
            return NULL;
        pg_address_free(scratch->admin);
        scratch->admin = pg_address_with(pg_server_address(scratch->server), "dbname", NULL);
    }
    return g_steal_pointer(&base);
}

DbPristine *pg_pristine_of_scratch(Db *scratch, GError **error)
{
    PgDb *db = (PgDb *)scratch;
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) statements = sql_split_script(SQL_POSTGRES, db->defaults->str, db->defaults->len);
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        g_ptr_array_add(settings, g_strndup(statement->text, statement->length));
    }
    return adopt(db, settings, NULL, error);
}

/* Blanks those statements, and lists the quoted names of their views. */
static void take_out_refreshes(char *dump, GPtrArray *views)
{
    static const char start[] = "REFRESH MATERIALIZED VIEW ";
    g_autoptr(GArray) statements = sql_split_script(SQL_POSTGRES, dump, strlen(dump));
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        if (strncmp(statement->text, start, strlen(start)) != 0)
            continue;
        g_ptr_array_add(views, g_strndup(statement->text + strlen(start), statement->length - strlen(start)));
        memset(dump + (statement->text - dump), ' ', statement->length);
    }
}

/* A materialised view may be stale, and a refresh may even fail. To take its rows, it passes for a table. */
static bool copy_views(PGconn *from, PgDb *to, const GPtrArray *views, GError **error)
{
    if (!views->len)
        return true;
    g_autoptr(PgAddress) inside = pg_address_with(to->scratch->admin, "dbname", to->scratch->name);
    g_autoptr(PGconn) admin = pg_connect(inside, error);
    g_autoptr(GString) settings = g_string_new(NULL);
    pg_append_settings(settings, false, NULL);
    bool done = admin && pg_run(from, settings->str, error);
    for (guint i = 0; done && i < views->len; i++) {
        g_autofree char *name = pg_literal(views->pdata[i]),
                        *rows = g_strconcat("TABLE ", views->pdata[i], NULL);
        done = pg_runf(admin, error,
                       "UPDATE pg_class SET relkind = 'r', relispopulated = true WHERE oid = %s::regclass",
                       name) &&
               pg_copy_across(from, rows, to->link, views->pdata[i], error) &&
               pg_runf(admin, error, "UPDATE pg_class SET relkind = 'm' WHERE oid = %s::regclass", name);
    }
    return done;
}

DbPristine *pg_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error)
{
    g_autoptr(PgAddress) address = pg_address_new(url);
    g_autoptr(PGconn) link = pg_connect(address, error);
    g_autoptr(GPtrArray) settings = link ? fetch_list(link, settings_query, error) : NULL;
    g_autoptr(GPtrArray) locales = settings ? fetch_list(link, locales_query, error) : NULL;
    g_autoptr(GMappedFile) file = locales ? pg_dump(address, error) : NULL;
    char *dump = file ? g_mapped_file_get_contents(file) : NULL;
    g_autoptr(Db) db = dump ? pg_open_scratch(scratch, locales, error) : NULL;
    g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func(g_free);
    if (db && !scratch)
        take_out_refreshes(dump, stored);
    if (!db || (!scratch && !pg_copy_roles(link, ((PgDb *)db)->scratch, error)) ||
        !pg_run_script(db, &(DbScript){"the dump of the database", dump}, error) ||
        (!scratch && !pg_copy_privileges(link, ((PgDb *)db)->link, error)) ||
        !copy_views(link, (PgDb *)db, stored, error))
        return NULL;
    return adopt((PgDb *)g_steal_pointer(&db), settings, g_hash_table_lookup(url->options, "schema"), error);
}
