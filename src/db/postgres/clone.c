#include "db/postgres/clone.h"

#include "base/random.h"
#include "db/postgres/mirror.h"
#include "db/postgres/roles.h"

#include <errno.h>
#include <unistd.h>

static void remove_from_server(void *data)
{
    const PgWorker *worker = data;
    g_autoptr(PGconn) link = pg_connect(worker->pristine->scratch->admin, NULL);
    if (link) {
        pg_drop_named(link, worker->before.name);
        pg_drop_named(link, worker->work.name);
    }
}

static PgClone new_clone(const PgPristine *pristine, char *name)
{
    return (PgClone){.name = name,
                     .files = pristine->files ? g_strconcat(pristine->files, "-", name, NULL) : NULL};
}

bool pg_worker_configure(const PgWorker *worker, GError **error)
{
    const char *name = worker->work.name;
    /* With a random password MD5 is safe, and it saves each connection some milliseconds. */
    if (worker->pristine->files)
        pg_run(worker->admin, "SET password_encryption = md5", NULL);
    if (!pg_runf(worker->admin, error, "ALTER ROLE %s PASSWORD '%s'; ALTER ROLE %s RESET ALL", name,
                 worker->password, name))
        return false;
    /* This server may lack a setting, or its locale. */
    for (guint i = 0; i < worker->pristine->settings->len; i++)
        pg_runf(worker->admin, NULL, "ALTER ROLE %s %s", name, (char *)worker->pristine->settings->pdata[i]);
    return true;
}

bool pg_worker_start(PgWorker *worker, const PgPristine *pristine, GError **error)
{
    const PgScratch *scratch = pristine->scratch;
    char *name = pg_scratch_name();
    *worker = (PgWorker){.pristine = pristine,
                         .password = random_secret(),
                         .work = new_clone(pristine, name),
                         .before = new_clone(pristine, g_strconcat(name, PG_BEFORE_SUFFIX, NULL))};
    g_autoptr(PgAddress) named = pg_address_with(scratch->admin, "application_name", name);
    if (!(worker->admin = pg_connect(named, error)))
        return false;
    if (!scratch->server)
        worker->removal = cleanup_add(remove_from_server, worker);
    if (!pg_runf(worker->admin, error, "CREATE ROLE %s LOGIN %s IN ROLE %s; GRANT %s TO CURRENT_USER", name,
                 scratch->server ? "CREATEDB" : "", scratch->name, name)) {
        g_prefix_error(error,
                       "the user in --scratch needs CREATEROLE, for a login that reaches only a copy: ");
        return false;
    }
    /* This takes a superuser. The dump has shown that the user sees all rows. */
    pg_runf(worker->admin, NULL, "ALTER ROLE %s BYPASSRLS", name);
    return (!scratch->server || pg_grant_roles(worker->admin, name, error)) &&
           pg_worker_configure(worker, error) && pg_clone_fill(worker, &worker->work, NULL, error);
}

static void clear_clone(PgClone *clone)
{
    g_free(clone->name);
    g_free(clone->files);
    g_free(clone->link);
}

static void disconnect(PgClone *clone)
{
    g_clear_pointer(&clone->db, db_close);
}

static bool drop(const PgWorker *worker, PgClone *clone, GError **error)
{
    if (!pg_runf(worker->admin, error, "DROP DATABASE IF EXISTS %s", clone->name))
        return false;
    if (clone->link)
        unlink(clone->link);
    g_clear_pointer(&clone->link, g_free);
    return true;
}

void pg_worker_stop(PgWorker *worker)
{
    PgClone *clones[] = {&worker->work, &worker->before};
    disconnect(&worker->work);
    disconnect(&worker->before);
    if (worker->admin && pg_worker_end_sessions(worker, NULL))
        pg_worker_drop_own_databases(worker, NULL);
    cleanup_run(worker->removal);
    for (size_t i = 0; i < G_N_ELEMENTS(clones); i++) {
        if (clones[i]->link && drop(worker, clones[i], NULL))
            remove_path(clones[i]->files);
        clear_clone(clones[i]);
    }
    PQfinish(worker->admin);
    g_free(worker->password);
}

DbUrl *pg_worker_address(const PgWorker *worker)
{
    DbUrl *address = db_address_new(SQL_POSTGRES);
    address->host = g_strdup(worker->pristine->files ? "127.0.0.1" : PQhost(worker->admin));
    address->port = (int)g_ascii_strtoll(PQport(worker->admin), NULL, 10);
    if (worker->pristine->files)
        address->shortcut = g_strdup(PQhost(worker->admin));
    address->user = g_strdup(worker->work.name);
    address->password = g_strdup(worker->password);
    address->database = g_strdup(worker->work.name);
    address->display =
        g_strdup_printf("postgresql://%s:%d/%s", address->host, address->port, address->database);
    if (worker->pristine->first_schema)
        g_hash_table_insert(address->options, g_strdup("schema"), g_strdup(worker->pristine->first_schema));
    return address;
}

static int backend(const PgClone *clone)
{
    return clone->db ? PQbackendPID(((PgDb *)clone->db)->link) : 0;
}

bool pg_worker_end_sessions(const PgWorker *worker, GError **error)
{
    g_autofree char *others =
        g_strdup_printf("usesysid = '%s'::regrole AND pid NOT IN (%d, %d)", worker->work.name,
                        backend(&worker->work), backend(&worker->before));
    return pg_end_sessions(worker->admin, others, error);
}

bool pg_worker_drop_own_databases(const PgWorker *worker, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT quote_ident(datname) AS name FROM pg_database WHERE datdba = '%s'::regrole"
                        " AND datname NOT IN ('%s', '%s')",
                        worker->work.name, worker->work.name, worker->before.name);
    g_autoptr(PGresult) found = pg_fetch(worker->admin, sql, error);
    for (int row = 0; row < PQntuples(found); row++) {
        const char *name = pg_text(found, row, "name");
        if (!pg_runf(worker->admin, error, "ALTER DATABASE %s IS_TEMPLATE false", name) ||
            !pg_runf(worker->admin, error, "DROP DATABASE %s", name))
            return false;
    }
    return found != NULL;
}

static bool link_files(const PgWorker *worker, PgClone *clone, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT oid FROM pg_database WHERE datname = '%s'", clone->name);
    g_autoptr(PGresult) found = pg_fetch(worker->admin, sql, error);
    if (!found)
        return false;
    clone->link = pg_server_database_folder(worker->pristine->scratch->server, pg_integer(found, 0, "oid"));
    return symlink(clone->files, clone->link) == 0 ||
           error_set(error, ERROR_FAILURE, "cannot link %s: %s", clone->link, g_strerror(errno));
}

bool pg_clone_fill(PgWorker *worker, PgClone *clone, PgClone *source, GError **error)
{
    const PgPristine *pristine = worker->pristine;
    disconnect(clone);
    if (source)
        disconnect(source);
    if (!pg_worker_end_sessions(worker, error) || !drop(worker, clone, error) ||
        !pg_runf(worker->admin, error, "CREATE DATABASE %s OWNER %s TEMPLATE %s %s", clone->name,
                 worker->work.name, source && !clone->files ? source->name : pristine->scratch->name,
                 PQserverVersion(worker->admin) >= 150000 ? "STRATEGY FILE_COPY" : "") ||
        !pg_runf(worker->admin, error, "REVOKE ALL ON DATABASE %s FROM PUBLIC", clone->name))
        return false;
    /* Cloning has also written out the pages of unlogged tables, which a checkpoint does not. */
    return !clone->files ||
           (pg_mirror_update(clone->files, source ? source->files : pristine->files, error) &&
            link_files(worker, clone, error));
}

Db *pg_clone_connect(const PgWorker *worker, const PgClone *clone, GError **error)
{
    g_autoptr(PgAddress) address = pg_address_with(worker->pristine->scratch->admin, "dbname", clone->name);
    pg_address_set(address, "user", worker->work.name);
    pg_address_set(address, "password", worker->password);
    return pg_open_at(address, worker->pristine->first_schema, error);
}
