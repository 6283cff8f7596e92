#include "db/mysql/server.h"

#include "base/cleanup.h"
#include "base/process.h"
#include "db/mysql/connection.h"

#include <sys/un.h>
#include <unistd.h>

enum { START_SECONDS = 120, POLL_MICROSECONDS = 5000, LOG_TAIL = 600 };

struct MyServer {
    Arena arena;
    TempFolder *folder;
    Process *process;
    const char *program;
    const char *installer; /* MariaDB's; MySQL's server makes its own data folder */
    const char *socket;
    MyOpening opening; /* port 0 for none */
};

static const char *executable(Arena *arena, const char *folder, const char *name)
{
    const char *path = arena_printf(arena, "%s/%s", folder, name);
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? path : NULL;
}

static const char *find_installer(Arena *arena, const char *folder)
{
    static const char *const places[] = {"mariadb-install-db", "../bin/mariadb-install-db",
                                         "../scripts/mariadb-install-db"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(places); i++)
        found = executable(arena, folder, places[i]);
    return found;
}

/* MariaDB installs a mysqld too, always beside its mariadbd. */
static bool find_programs(MyServer *server, bool mariadb)
{
    Arena *arena = &server->arena;
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(
        arena_printf(arena, "%s:/usr/sbin:/usr/libexec:/usr/local/mysql/bin", path ? path : ""), ":", -1);
    for (size_t i = 0; folders[i]; i++) {
        const char *mariadbd = executable(arena, folders[i], "mariadbd");
        if (*folders[i] != '/' || mariadb != (mariadbd != NULL))
            continue;
        server->installer = mariadb ? find_installer(arena, folders[i]) : NULL;
        server->program = mariadb ? mariadbd : executable(arena, folders[i], "mysqld");
        if (server->program && mariadb == (server->installer != NULL))
            return true;
    }
    return false;
}

bool mydb_server_is_installed(SqlDialect dialect)
{
    g_autoptr(MyServer) server = g_new0(MyServer, 1);
    return find_programs(server, dialect == SQL_MARIADB);
}

/* The data is thrown away, so nothing is synced. */
static const char *const *command(MyServer *server, const char *program, const char *const *more)
{
    static const char *const common[] = {"--innodb-flush-log-at-trx-commit=0",
                                         "--innodb-flush-method=nosync",
                                         "--innodb-doublewrite=0",
                                         "--innodb-use-native-aio=0",
                                         "--innodb-buffer-pool-dump-at-shutdown=0",
                                         "--innodb-buffer-pool-load-at-startup=0",
                                         "--innodb-stats-persistent=0",
                                         "--performance-schema=0",
                                         "--max-allowed-packet=1G",
                                         NULL};
    static const char *const mariadb[] = {"--innodb-log-file-size=16M", "--loose-debug-no-sync", NULL};
    static const char *const mysql[] = {"--loose-mysqlx=0", NULL};
    Arena *arena = &server->arena;
    const char *folder = temp_folder_path(server->folder);
    const char *const start[] = {
        program,
        "--no-defaults",
        arena_printf(arena, "--datadir=%s/data", folder),
        arena_printf(arena, "--tmpdir=%s", folder),
        arena_printf(arena, "--lower-case-table-names=%d", server->opening.folds_names),
        geteuid() == 0 ? "--user=root" : NULL,
        NULL};
    const char *const *const parts[] = {start, common, server->installer ? mariadb : mysql, more};
    GPtrArray *words = arena_list(arena);
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (const char *const *word = parts[part]; *word; word++)
            g_ptr_array_add(words, (char *)*word);
    g_ptr_array_add(words, NULL);
    return (const char *const *)words->pdata;
}

static bool fail_with_log(const MyServer *server, const char *log, GError **error)
{
    size_t length = strlen(log);
    g_autofree char *tail = g_utf8_make_valid(log + length - MIN(length, (size_t)LOG_TAIL), -1);
    return error_set(
        error, ERROR_FAILURE,
        "cannot start a private server with %s; name a disposable server in --scratch. It said:\n%s",
        server->program, g_strstrip(tail));
}

static bool install(MyServer *server, GError **error)
{
    static const char *const mariadb[] = {"--auth-root-authentication-method=normal", "--skip-test-db",
                                          "--skip-name-resolve", NULL};
    static const char *const mysql[] = {"--initialize-insecure", "--skip-log-bin", NULL};
    ProcessSpec spec = {.argv = server->installer ? command(server, server->installer, mariadb)
                                                  : command(server, server->program, mysql)};
    g_auto(ProcessResult) result = {0};
    return process_run(&spec, &result, error) &&
           (result.status == 0 || fail_with_log(server, result.err->str, error));
}

static bool answers(const MyServer *server)
{
    const DbUrl login = {.user = (char *)"root",
                         .password = (char *)server->opening.password,
                         .host = (char *)server->socket,
                         .display = (char *)""};
    g_autoptr(MyDb) db = mydb_connect(&login, NULL);
    return db != NULL;
}

/* Statements that run before the first client is let in. */
static const char *lock_root(MyServer *server)
{
    return arena_printf(
        &server->arena,
        "DELETE FROM mysql.%s WHERE user IN ('root', '') AND (user, host) <> ('root', 'localhost');\n"
        "FLUSH PRIVILEGES;\nALTER USER root@localhost IDENTIFIED BY '%s';\n",
        server->installer ? "global_priv" : "user", server->opening.password);
}

static bool launch(MyServer *server, GError **error)
{
    Arena *arena = &server->arena;
    const char *log_path = arena_printf(arena, "%s/log", temp_folder_path(server->folder));
    const char *socket = arena_printf(arena, "--socket=%s", server->socket);
    const char *setup = arena_printf(arena, "%s/setup.sql", temp_folder_path(server->folder));
    const char *const closed[] = {
        socket, "--event-scheduler=OFF", "--local-infile=1", "--skip-networking", "--skip-log-bin", NULL};
    const char *const open[] = {socket,
                                "--event-scheduler=OFF",
                                "--local-infile=1",
                                "--bind-address=127.0.0.1",
                                arena_printf(arena, "--port=%d", server->opening.port),
                                arena_printf(arena, "--init-file=%s", setup),
                                "--max-connections=1000",
                                "--server-id=1",
                                "--log-bin=log",
                                "--binlog-format=ROW",
                                "--binlog-row-image=MINIMAL",
                                "--sync-binlog=0",
                                "--loose-gtid-mode=OFF",
                                "--loose-enforce-gtid-consistency=OFF",
                                "--max-binlog-size=256M",
                                "--log-bin-trust-function-creators=1",
                                NULL};
    const char *const *options = server->opening.port ? open : closed;
    if (server->opening.port && !g_file_set_contents(setup, lock_root(server), -1, error))
        return false;
    server->process =
        process_start(&(ProcessSpec){.argv = command(server, server->program, options)}, log_path, error);
    if (!server->process)
        return false;
    gint64 deadline = g_get_monotonic_time() + START_SECONDS * G_TIME_SPAN_SECOND;
    while (process_is_running(server->process) && g_get_monotonic_time() < deadline) {
        if (answers(server))
            return true;
        g_usleep(POLL_MICROSECONDS);
    }
    g_autofree char *log = NULL;
    g_file_get_contents(log_path, &log, NULL, NULL);
    return fail_with_log(server, log ? log : "", error);
}

static bool start(MyServer *server, SqlDialect dialect, GError **error)
{
    if (!find_programs(server, dialect == SQL_MARIADB) && !find_programs(server, dialect != SQL_MARIADB))
        return error_set(
            error, ERROR_FAILURE,
            "reading MariaDB or MySQL schema files needs a server, and neither mariadbd nor mysqld "
            "is installed; install mariadb-server, or name a disposable server in --scratch");
    server->folder = temp_folder_new(error);
    if (!server->folder)
        return false;
    server->socket = arena_printf(&server->arena, "%s/socket", temp_folder_path(server->folder));
    if (strlen(server->socket) >= sizeof((struct sockaddr_un){0}).sun_path)
        return error_set(error, ERROR_FAILURE, "%s is too long for a socket; set TMPDIR to a shorter path",
                         server->socket);
    return install(server, error) && launch(server, error);
}

MyServer *mydb_server_start(SqlDialect dialect, GError **error)
{
    return mydb_server_start_open(dialect, &(MyOpening){.password = ""}, error);
}

MyServer *mydb_server_start_open(SqlDialect dialect, const MyOpening *opening, GError **error)
{
    g_autoptr(MyServer) server = g_new0(MyServer, 1);
    server->opening = *opening;
    return start(server, dialect, error) ? g_steal_pointer(&server) : NULL;
}

const char *mydb_server_socket(const MyServer *server)
{
    return server->socket;
}

void mydb_server_stop(MyServer *server)
{
    if (!server)
        return;
    if (server->process)
        process_stop(server->process);
    temp_folder_free(server->folder);
    arena_clear(&server->arena);
    g_free(server);
}
