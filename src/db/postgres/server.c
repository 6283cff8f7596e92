#include "db/postgres/server.h"

#include "base/cleanup.h"
#include "base/process.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>

enum { START_PATIENCE_SECONDS = 60 };

struct PgServer {
    TempFolder *folder;
    Process *process;
    PgAddress *address;
};

/* Nothing here has to survive a crash. The lock table must hold a large schema made in one transaction. */
static const char *const server_options[] = {
    "--fsync=off",
    "--full_page_writes=off",
    "--synchronous_commit=off",
    "--wal_level=minimal",
    "--max_wal_senders=0",
    "--max_replication_slots=0", /* or each checkpoint makes a file */
    "--wal_init_zero=off",
    "--max_wal_size=1GB",
    "--autovacuum=off",
    "--max_connections=300",
    "--max_logical_replication_workers=0",
    "--dynamic_shared_memory_type=mmap",
    "--max_locks_per_transaction=512",
};

/* Without TZ, initdb reads every time zone file to find the system's. */
static const char *const server_environment[] = {"TZ=UTC", "LC_ALL=C", "PGOPTIONS", "PGCLIENTENCODING", NULL};

/* The folder of the initdb on the PATH, else the newest of those that Debian and Red Hat keep off it. */
static char *find_installation(void)
{
    g_autofree char *on_path = g_find_program_in_path("initdb");
    g_autofree char *real = on_path ? realpath(on_path, NULL) : NULL;
    if (real)
        return g_path_get_dirname(real);
    glob_t found = {0};
    glob("/usr/{lib/postgresql/*,pgsql-*}/bin/initdb", GLOB_BRACE, NULL, &found);
    const char *newest = NULL;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    char *folder = newest ? g_path_get_dirname(newest) : NULL;
    globfree(&found);
    return folder;
}

char *pg_find_program(const char *name)
{
    g_autofree char *folder = find_installation();
    g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
    return g_find_program_in_path(path && g_file_test(path, G_FILE_TEST_EXISTS) ? path : name);
}

static bool cannot_start(char *output, GError **error)
{
    return error_set(
        error, ERROR_FAILURE,
        "cannot start a private PostgreSQL server: %s\nName a disposable server with --scratch URL.",
        output && *output ? g_strchomp(output) : "it gave no reason");
}

static bool make_cluster(const char *initdb, const char *folder, GError **error)
{
    const char *argv[] = {initdb,
                          "--pgdata=data",
                          "--auth=trust",
                          "--username=postgres",
                          "--encoding=UTF8",
                          "--locale=C.UTF-8",
                          "--wal-segsize=1",
                          "--no-sync",
                          NULL};
    ProcessSpec spec = {
        .argv = argv, .environment = server_environment, .folder = folder, .unprivileged = true};
    g_auto(ProcessResult) result = {0};
    return process_run(&spec, &result, error) && (result.status == 0 || cannot_start(result.err->str, error));
}

/* `tcp_port` is 0 for none. */
static bool launch(PgServer *server, const char *postgres, int tcp_port, GError **error)
{
    const char *folder = temp_folder_path(server->folder);
    g_autofree char *log_path = g_build_filename(folder, "log", NULL);
    g_autofree char *sockets = pg_name(folder); /* the setting is a list of names */
    g_autofree char *port = g_strdup_printf("%d", tcp_port ? tcp_port : PG_SERVER_PORT);
    enum { FIXED = 9 };
    const char *argv[FIXED + G_N_ELEMENTS(server_options) + 1] = {
        postgres, "-D", "data", "-k", sockets, "-p", port, "-h", tcp_port ? "127.0.0.1" : ""};
    memcpy(argv + FIXED, server_options, sizeof server_options);
    ProcessSpec spec = {.argv = argv,
                        .environment = server_environment,
                        .folder = folder,
                        .unprivileged = true,
                        .stop_signal = SIGQUIT};
    server->process = process_start(&spec, log_path, error);
    if (!server->process)
        return false;

    /* The empty settings keep the environment's PGHOSTADDR and PGOPTIONS from applying. */
    g_string_append(server->address->settings,
                    "hostaddr='' options='' user=postgres dbname=postgres target_session_attrs=any ");
    pg_address_set(server->address, "host", folder);
    pg_address_set(server->address, "port", port);
    int64_t deadline = g_get_monotonic_time() + START_PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (process_is_running(server->process) && g_get_monotonic_time() < deadline) {
        if (PQping(server->address->settings->str) == PQPING_OK)
            return true;
        g_usleep(2 * G_TIME_SPAN_MILLISECOND);
    }
    g_autofree char *log = NULL;
    g_file_get_contents(log_path, &log, NULL, NULL);
    return cannot_start(log, error);
}

PgServer *pg_server_start(GError **error)
{
    g_autofree char *initdb = pg_find_program("initdb"), *postgres = pg_find_program("postgres");
    if (!initdb || !postgres) {
        error_set(
            error, ERROR_FAILURE,
            "reading PostgreSQL files needs a server, and its programs initdb and postgres are not "
            "installed; install them (Debian's postgresql), or name a disposable server with --scratch URL");
        return NULL;
    }
    PgServer *server = g_new0(PgServer, 1);
    server->address = pg_address_new(NULL);
    server->folder = temp_folder_new(error);
    const char *folder = server->folder ? temp_folder_path(server->folder) : NULL;
    if (folder && process_share_path(folder, error) && make_cluster(initdb, folder, error) &&
        launch(server, postgres, 0, error))
        return server;
    pg_server_stop(server);
    return NULL;
}

bool pg_server_open_port(PgServer *server, GError **error)
{
    g_autofree char *postgres = pg_find_program("postgres");
    g_autofree char *rules = g_build_filename(temp_folder_path(server->folder), "data", "pg_hba.conf", NULL);
    process_stop_gently(g_steal_pointer(&server->process), SIGINT);
    if (!g_file_set_contents_full(rules, "local all all trust\nhost all all 127.0.0.1/32 md5\n", -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0644, error))
        return false;
    /* Another program may take the port first. */
    for (int attempts = 3; attempts > 0; attempts--) {
        int port = process_free_port(error);
        if (!port || launch(server, postgres, port, attempts > 1 ? NULL : error))
            return port != 0;
        process_stop(g_steal_pointer(&server->process));
    }
    return false;
}

char *pg_server_database_folder(const PgServer *server, int64_t oid)
{
    return g_strdup_printf("%s/data/base/%" G_GINT64_FORMAT, temp_folder_path(server->folder), oid);
}

void pg_server_stop(PgServer *server)
{
    if (!server)
        return;
    process_stop(server->process);
    temp_folder_free(server->folder);
    pg_address_free(server->address);
    g_free(server);
}

const PgAddress *pg_server_address(const PgServer *server)
{
    return server->address;
}

const char *pg_server_socket_folder(const PgServer *server)
{
    return temp_folder_path(server->folder);
}
