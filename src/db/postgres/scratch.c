#include "db/postgres/scratch.h"

#include "base/process.h"
#include "base/random.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "dbassay_scratch_"

static const char abandoned_query[] =
    "SELECT name FROM (SELECT datname FROM pg_database WHERE pg_has_role(datdba, 'USAGE')"
    "                  UNION SELECT rolname FROM pg_roles) found(name)"
    " WHERE name ~ '^" NAME_PREFIX "[0-9a-f]{32}(" PG_BEFORE_SUFFIX ")?$'"
    "   AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE"
    "    replace(name, '" PG_BEFORE_SUFFIX
    "', '') IN (application_name, datname)) ORDER BY length(name) DESC";

/* It has no search path of its own, since the caller's says where an extension goes. So that the caller's
 * objects cannot stand in for the server's, every name is qualified, until that path has been read. */
static const char helper_format[] =
    "CREATE SCHEMA " PG_HELPER_SCHEMA "; GRANT USAGE ON SCHEMA " PG_HELPER_SCHEMA " TO PUBLIC;"
    "CREATE FUNCTION " PG_CREATE_EXTENSION "(wanted name, place name, chain boolean) RETURNS void"
    " LANGUAGE plpgsql SECURITY DEFINER AS $$"
    " DECLARE path pg_catalog.text := pg_catalog.current_setting('search_path'); member pg_catalog.text;"
    " BEGIN"
    "  EXECUTE pg_catalog.format('CREATE EXTENSION IF NOT EXISTS %%I %%s %%s', wanted,"
    "    CASE WHEN place IS NOT NULL THEN pg_catalog.format('SCHEMA %%I', place) END,"
    "    CASE WHEN chain THEN 'CASCADE' END);"
    "  PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);"
    "  IF (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN"
    "   UPDATE pg_extension SET extowner = '%s'::regrole WHERE extname = wanted AND extname <> 'plpgsql';"
    /* These reach other servers. */
    "   FOR member IN SELECT objid::regprocedure FROM pg_depend JOIN pg_extension e ON e.oid = refobjid"
    "     WHERE deptype = 'e' AND classid = 'pg_proc'::regclass AND extname IN ('dblink', 'http', 'pg_net')"
    "   LOOP EXECUTE format('REVOKE ALL ON ROUTINE %%s FROM PUBLIC', member); END LOOP;"
    "  END IF;"
    "  PERFORM set_config('search_path', path, true);"
    " END $$";

/* The name needs no quoting. What we have no right to drop stays. */
void pg_drop_named(PGconn *link, const char *name)
{
    /* After a signal, our own session may be about to create it. */
    g_autofree char *users =
        g_strdup_printf("usesysid IS NOT NULL AND (datid = (SELECT oid FROM pg_database WHERE datname = '%s')"
                        " OR application_name = replace('%s', '" PG_BEFORE_SUFFIX "', ''))",
                        name, name);
    pg_end_sessions(link, users, NULL);
    pg_runf(link, NULL, "DROP DATABASE IF EXISTS %s", name);
    pg_runf(link, NULL, "DROP ROLE IF EXISTS %s", name);
}

static void remove_from_server(void *data)
{
    const PgScratch *scratch = data;
    g_autoptr(PGconn) link = pg_connect(scratch->admin, NULL);
    if (link)
        pg_drop_named(link, scratch->name);
}

static void remove_abandoned(PGconn *link)
{
    g_autoptr(PGresult) names = pg_fetch(link, abandoned_query, NULL);
    /* A role can go only after the workers' databases, in which it owns the tables. */
    for (int pass = 0; pass < 2; pass++)
        for (int row = 0; row < PQntuples(names); row++)
            pg_drop_named(link, pg_text(names, row, "name"));
}

/* A role that logs in by itself, because one that is merely SET can be RESET by the file. */
static bool create_owner(PgScratch *scratch, bool superuser, GError **error)
{
    g_autofree char *password = random_secret();
    pg_address_set(scratch->owner, "user", scratch->name);
    pg_address_set(scratch->owner, "password", password);
    if (!pg_runf(scratch->claim, error, "CREATE ROLE %s LOGIN %s PASSWORD '%s'; GRANT %s TO CURRENT_USER",
                 scratch->name, superuser ? "BYPASSRLS" : "", password, scratch->name))
        return false;
    /* Data dumps set it, to load tables in any order. Servers before 15 cannot grant it. */
    if (scratch->server)
        pg_runf(scratch->claim, NULL, "GRANT SET ON PARAMETER session_replication_role TO %s", scratch->name);
    return true;
}

static bool create_with(PgScratch *scratch, const char *owner, const char *locale, GError **error)
{
    return pg_runf(scratch->claim, error, "CREATE DATABASE %s OWNER %s TEMPLATE template0 %s %s",
                   scratch->name, owner, locale,
                   scratch->server && PQserverVersion(scratch->claim) >= 150000 ? "STRATEGY FILE_COPY" : "");
}

static bool create_database(PgScratch *scratch, const GPtrArray *locales, GError **error)
{
    g_autoptr(PGresult) rights = pg_fetch(
        scratch->claim, "SELECT rolsuper, rolcreaterole FROM pg_roles WHERE rolname = current_user", error);
    if (!rights)
        return false;
    bool superuser = pg_flag(rights, 0, "rolsuper");
    bool own_role = superuser || pg_flag(rights, 0, "rolcreaterole");
    const char *owner = own_role ? scratch->name : PQuser(scratch->claim);
    g_autofree char *quoted = pg_name(owner);
    if (own_role && !create_owner(scratch, superuser, error))
        return false;
    bool made = false;
    for (guint i = 0; !made && locales && i < locales->len; i++)
        made = create_with(scratch, quoted, locales->pdata[i], NULL);
    if (!made && !create_with(scratch, quoted, "ENCODING 'UTF8'", error))
        return false;

    g_autoptr(PgAddress) inside = pg_address_with(scratch->admin, "dbname", scratch->name);
    g_autoptr(PGconn) link = pg_connect(inside, error);
    if (!link || !pg_runf(link, error, "REVOKE ALL ON DATABASE %s FROM PUBLIC", scratch->name) ||
        !pg_runf(link, error, helper_format, scratch->name))
        return false;
    /* Before 15, the public schema does not belong to its database's owner. */
    return !superuser || PQserverVersion(link) >= 150000 ||
           pg_runf(link, error, "ALTER SCHEMA public OWNER TO %s", quoted);
}

static bool set_up(PgScratch *scratch, const DbUrl *url, const GPtrArray *locales, GError **error)
{
    if (url) {
        scratch->admin = pg_address_new(url);
        pg_address_set(scratch->admin, "dbname", url->database ? NULL : "postgres");
    } else if ((scratch->server = pg_server_start(error))) {
        scratch->admin = pg_address_with(pg_server_address(scratch->server), "dbname", NULL);
    } else {
        return false;
    }
    scratch->owner = pg_address_with(scratch->admin, "dbname", scratch->name);
    g_autoptr(PgAddress) named = pg_address_with(scratch->admin, "application_name", scratch->name);
    if (!(scratch->claim = pg_connect(named, error)))
        return false;
    if (url) {
        remove_abandoned(scratch->claim);
        scratch->removal = cleanup_add(remove_from_server, scratch);
    }
    g_autoptr(GError) cause = NULL;
    return create_database(scratch, locales, &cause) ||
           error_set(error, ERROR_FAILURE, "cannot make a scratch database: %s%s", cause->message,
                     url ? "; the user in --scratch needs CREATEDB" : "");
}

char *pg_scratch_name(void)
{
    g_autofree char *suffix = random_secret();
    return g_strconcat(NAME_PREFIX, suffix, NULL);
}

PgScratch *pg_scratch_new(const DbUrl *server, const GPtrArray *locales, GError **error)
{
    PgScratch *scratch = g_new0(PgScratch, 1);
    scratch->name = pg_scratch_name();
    if (set_up(scratch, server, locales, error))
        return scratch;
    pg_scratch_free(scratch);
    return NULL;
}

void pg_scratch_free(PgScratch *scratch)
{
    if (!scratch)
        return;
    cleanup_run(scratch->removal);
    PQfinish(scratch->claim);
    pg_server_stop(scratch->server);
    pg_address_free(scratch->admin);
    pg_address_free(scratch->owner);
    g_free(scratch->name);
    g_free(scratch);
}

PGconn *pg_scratch_connect(const PgScratch *scratch, GError **error)
{
    g_autoptr(GError) cause = NULL;
    PGconn *link = pg_connect(scratch->owner, &cause);
    if (!link)
        error_set(
            error, ERROR_FAILURE,
            "%s; schema files run as a role without privileges, so let new roles log in to the --scratch "
            "server with a password, or name a user who has only CREATEDB",
            cause->message);
    return link;
}

static GMappedFile *map_as_string(const char *path, GError **error)
{
    struct stat info;
    GMappedFile *file = stat(path, &info) == 0 && truncate(path, info.st_size + 1) == 0
                            ? g_mapped_file_new(path, TRUE, NULL)
                            : NULL;
    if (!file)
        error_set(error, ERROR_FAILURE, "cannot read the dump %s: %s", path, g_strerror(errno));
    return file;
}

GMappedFile *pg_dump(const PgAddress *address, GError **error)
{
    g_autoptr(TempFolder) folder = temp_folder_new(error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(temp_folder_path(folder), "dump.sql", NULL);
    g_autofree char *program = pg_find_program("pg_dump");
    g_autofree char *password =
        address->password ? g_strconcat("PGPASSWORD=", address->password, NULL) : NULL;
    const char *argv[] = {program ? program : "pg_dump",
                          "--no-owner",
                          "--no-privileges",
                          "--no-tablespaces",
                          "--no-password",
                          "--encoding=UTF8",
                          "--no-sync",
                          "--file",
                          path,
                          "--exclude-schema",
                          PG_HELPER_SCHEMA,
                          "--dbname",
                          address->settings->str,
                          NULL};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&(ProcessSpec){.argv = argv, .environment = (const char *[]){password, NULL}}, &result,
                     error))
        return NULL;
    if (result.status == 0)
        return map_as_string(path, error);
    error_set(error, ERROR_FAILURE, "cannot read the database with pg_dump: %s", g_strchomp(result.err->str));
    return NULL;
}
