/* Each command that writes is hit at seeded moments by a signal, a full disk or a lost server. Each of its
 * outputs must then be all old or all new, with nothing left behind. ROUNDS=N tries N times as many, and
 * private servers too. The argument local, postgres or mysql picks a part. */
#include "base/cleanup.h"
#include "base/random.h"
#include "base/text.h"
#include "support/cli.h"
#include "support/mysql.h"
#include "support/postgres.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Beside the numbers of signals. */
enum { NO_FAULT = 0, FULL_DISK = -1, LOST_SERVER = -2 };

#define SCHEMA                                                                                               \
    "CREATE TABLE people (id INTEGER PRIMARY KEY, email VARCHAR(80) UNIQUE, note TEXT, bio TEXT);\n"         \
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, person_id INTEGER NOT NULL, total INTEGER CHECK (total "   \
    ">= 0), FOREIGN KEY (person_id) REFERENCES people (id));\n"                                              \
    "CREATE TABLE visits (id INTEGER PRIMARY KEY, page VARCHAR(40))"

typedef struct {
    Cli *cli; /* its folder "start" is copied to "work" for each run, and "tmp" is TMPDIR */
    Arena arena;
    const char *url; /* of the database on a server, or NULL */
    char *(*client)(const char *url, const char *sql);
    const char *admin, *renewal, *litter_query, *sessions_query;
    const char *cut_query; /* ends the command's session */
    const char *setup;     /* fills the renewed database, or NULL */
} Project;

static void project_clear(Project *project)
{
    cli_free(project->cli);
    arena_clear(&project->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

static Project project_new(void)
{
    Project project = {cli_new()};
    cli_write(project.cli, "start/schema.sql", SCHEMA ";\n");
    assert_int_equal(mkdir(cli_path(project.cli, "tmp"), 0755), 0);
    /* Under root, private servers run as another user. */
    assert_int_equal(chmod(cli_path(project.cli, "."), 0711), 0);
    return project;
}

static const char *ask(Project *project, const char *url, const char *sql)
{
    return arena_own(&project->arena, project->client(url, sql), g_free);
}

/* States */

static void append_count(GString *out, Db *db, const char *sql)
{
    int64_t count = 0;
    g_autoptr(GError) error = NULL;
    db_query_integer(db, sql, &count, &error);
    assert_no_error(error);
    g_string_append_printf(out, " %" G_GINT64_FORMAT, count);
}

/* A missing database is described like one without tables. */
static void describe_database(GString *out, const char *place)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) url = db_url_parse(place, &error);
    g_autoptr(Db) db = db_open(url, DB_READ, &error);
    if (!url->path && error_is(error, ERROR_INPUT))
        return;
    g_autoptr(DbSchema) schema = db ? db_read_schema(db, &error) : NULL;
    assert_no_error(error);
    g_assert(schema);
    if (url->path)
        append_count(out, db, "SELECT count(*) FROM pragma_quick_check WHERE quick_check <> 'ok'");
    FOR_EACH(const DbTable, table, schema->tables) {
        g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", table->sql_rows, NULL);
        g_string_append_printf(out, " %s/%u/%u", table->label, table->keys->len, table->foreign_keys->len);
        append_count(out, db, sql);
    }
}

static GPtrArray *list_folder(const char *path, Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, arena_strdup(arena, name));
    g_ptr_array_sort(names, text_compare_at);
    return names;
}

typedef struct {
    GHashTable *outputs; /* each file or folder of the project, and the database, to its description */
    GPtrArray *litter;
} State;

static bool is_litter(const char *name)
{
    return strstr(name, "dbassay-draft") || g_str_has_suffix(name, "-journal");
}

static void describe_path(GString *out, const char *path, State *state, Arena *arena)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (g_str_has_suffix(path, ".db")) {
        describe_database(out, path);
    } else if (g_file_get_contents(path, &bytes, &size, NULL)) {
        g_string_append_printf(out, " %zu:%x", size, g_str_hash(bytes));
    } else {
        const GPtrArray *names = list_folder(path, arena);
        FOR_EACH(char, name, names) {
            if (is_litter(name))
                g_ptr_array_add(state->litter, name);
            else
                describe_path(g_string_append(out, name), arena_printf(arena, "%s/%s", path, name), state,
                              arena);
        }
    }
}

static void add_outputs(State *state, const char *folder, Arena *arena)
{
    const GPtrArray *names = list_folder(folder, arena);
    FOR_EACH(char, name, names) {
        char *path = arena_printf(arena, "%s/%s", folder, name);
        g_autoptr(GString) text = g_string_new(NULL);
        if (is_litter(name)) {
            g_ptr_array_add(state->litter, name);
        } else if (g_str_equal(name, ".dbassay")) {
            add_outputs(state, path, arena);
        } else if (!g_str_has_prefix(name, "verdicts")) { /* those grow as they are found, to resume from */
            describe_path(text, path, state, arena);
            g_hash_table_insert(state->outputs, name, arena_strdup(arena, text->str));
        }
    }
}

static State read_state(Project *project)
{
    Arena *arena = &project->arena;
    State state = {arena_name_map(arena), list_folder(cli_path(project->cli, "tmp"), arena)};
    add_outputs(&state, cli_path(project->cli, "work"), arena);
    if (!project->url)
        return state;
    g_autoptr(GString) text = g_string_new(NULL);
    describe_database(text, project->url);
    g_hash_table_insert(state.outputs, "the database", arena_strdup(arena, text->str));
    const char *scratch = ask(project, project->admin, project->litter_query);
    if (*scratch)
        g_ptr_array_add(state.litter, (char *)scratch);
    return state;
}

static void assert_among(const State *state, const State *old, const State *new)
{
    const State *const all[] = {state, old, new};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, all[i]->outputs);
        for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
            const char *found = g_hash_table_lookup(state->outputs, name);
            if (g_strcmp0(found, g_hash_table_lookup(old->outputs, name)) != 0 &&
                g_strcmp0(found, g_hash_table_lookup(new->outputs, name)) != 0)
                fail_msg("%s is neither old nor new: %.300s", (char *)name, found ? found : "missing");
        }
    }
}

static void assert_tidy(const State *state)
{
    if (state->litter->len)
        fail_msg("%s was left behind", (char *)state->litter->pdata[0]);
}

/* Runs */

/* Orphans become our children. */
static GHashTable *list_children(Arena *arena)
{
    GHashTable *children = arena_name_map(arena);
    const GPtrArray *names = list_folder("/proc", arena);
    FOR_EACH(char, name, names) {
        siginfo_t ended = {0};
        id_t id = (id_t)g_ascii_strtoull(name, NULL, 10);
        if (id && waitid(P_PID, id, &ended, WEXITED | WNOHANG) == 0 && !ended.si_pid)
            g_hash_table_add(children, name);
    }
    return children;
}

static void await_orphans(guint children_before)
{
    for (int waited = 0;; waited++, g_usleep(10 * G_TIME_SPAN_MILLISECOND)) {
        g_auto(Arena) arena = {0};
        if (g_hash_table_size(list_children(&arena)) <= children_before)
            return;
        if (waited == 6000)
            fail_msg("a process was left running");
    }
}

static void prepare_child(void *limit)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (limit)
        setrlimit(RLIMIT_FSIZE, limit);
}

typedef struct {
    int status; /* or 128 + the signal */
    double seconds;
    char message[4096];
} Outcome;

/* `amount` is the seconds before the fault, or the size at which a file fills the disk. */
static Outcome run(Project *project, const char *folder, const char *arguments, int fault, double amount)
{
    Arena *arena = &project->arena;
    g_auto(GStrv) argv = NULL;
    assert_true(
        g_shell_parse_argv(arena_printf(arena, "env ASAN_OPTIONS=exitcode=99 'TMPDIR=%s' '%s' %s",
                                        cli_path(project->cli, "tmp"), BUILD_DIR "/dbassay", arguments),
                           NULL, &argv, NULL));
    guint children = g_hash_table_size(list_children(arena));
    struct rlimit limit = {(rlim_t)amount, (rlim_t)amount};
    GPid id;
    int messages, status;
    g_autoptr(GTimer) timer = g_timer_new();
    assert_true(g_spawn_async_with_pipes(
        cli_path(project->cli, folder), argv, NULL,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, prepare_child,
        fault == FULL_DISK ? &limit : NULL, &id, NULL, NULL, &messages, NULL));
    if (fault > 0 || fault == LOST_SERVER)
        g_usleep((gulong)(amount * G_USEC_PER_SEC));
    if (fault > 0)
        kill(id, fault);
    if (fault == LOST_SERVER)
        ask(project, project->admin, project->cut_query);
    assert_int_equal(waitpid(id, &status, 0), id);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                       g_timer_elapsed(timer, NULL)};
    await_orphans(children);
    /* A server may still be busy with a dead client's statement. */
    while (fault == SIGKILL && project->url && *ask(project, project->admin, project->sessions_query))
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    assert_true(read(messages, outcome.message, sizeof outcome.message - 1) >= 0);
    close(messages);
    return outcome;
}

/* Adds to what each run starts from. */
static void prepare(Project *project, const char *arguments)
{
    Outcome outcome = run(project, "start", arguments, NO_FAULT, 0);
    if (outcome.status > 1)
        fail_msg("%s: %s", arguments, outcome.message);
}

static void renew_database(Project *project)
{
    if (project->url)
        ask(project, project->admin, project->renewal);
    if (project->setup)
        ask(project, project->url, project->setup);
}

static void renew(Project *project)
{
    remove_path(cli_path(project->cli, "work"));
    g_auto(ProcessResult) copied = {0};
    ProcessSpec copy = {(const char *[]){"cp", "-a", "start", "work", NULL},
                        .folder = cli_path(project->cli, ".")};
    assert_true(process_run(&copy, &copied, NULL) && copied.status == 0);
    renew_database(project);
}

static void assert_explained(const Outcome *outcome, int fault)
{
    const char *causes = fault == FULL_DISK ? "[Ff]ile too large" : "onnection|gone away|interrupted";
    if (fault > 0 ? outcome->status != 128 + fault
                  : outcome->status != 3 || !g_regex_match_simple(causes, outcome->message, 0, 0))
        fail_msg("it ended with %d: %s", outcome->status, outcome->message);
}

/* `faults` ends with NO_FAULT. */
static void torment(Project *project, const int *faults, const char *arguments)
{
    enum { LARGEST_LIMIT_BITS = 18 };
    renew(project);
    State old = read_state(project);
    Outcome whole = run(project, "work", arguments, NO_FAULT, 0);
    if (whole.status > 1)
        fail_msg("%s: %s", arguments, whole.message);
    State new = read_state(project);
    assert_tidy(&new);
    static uint64_t draws;
    const char *rounds = g_getenv("ROUNDS");
    for (uint64_t round = rounds ? g_ascii_strtoull(rounds, NULL, 10) : 1; round > 0; round--) {
        for (const int *fault = faults; *fault; fault++) {
            /* Most writing comes late. */
            double share = (double)(random_hash(++draws, "", 1) % 1000) / 1000;
            double amount =
                *fault == FULL_DISK ? exp2(share * LARGEST_LIMIT_BITS) : sqrt(share) * whole.seconds;
            print_message("%.60s: fault %d at %g\n", arguments, *fault, amount);
            renew(project);
            Outcome outcome = run(project, "work", arguments, *fault, amount);
            State state = read_state(project);
            bool finished = outcome.status == whole.status;
            if (!finished)
                assert_explained(&outcome, *fault);
            assert_among(&state, finished ? &new : &old, &new);
            if (*fault == SIGKILL && state.litter->len) {
                renew_database(project); /* a run with nothing to do does not go to the scratch server */
                assert_true(run(project, "work", arguments, NO_FAULT, 0).status <= 2);
                state = read_state(project);
            }
            assert_tidy(&state);
        }
    }
}

static const int local_faults[] = {SIGKILL, SIGINT, FULL_DISK, SIGTERM, NO_FAULT};
static const int server_faults[] = {SIGKILL, SIGINT, LOST_SERVER, NO_FAULT};
static const int signals[] = {SIGKILL, SIGTERM, NO_FAULT};

/* Commands */

static void generating_into_sqlite(void **state)
{
    g_auto(Project) project = project_new();
    torment(&project, local_faults, "generate schema.sql --db app.db --rows 5000");
    prepare(&project, "generate schema.sql --db app.db --rows 1000");
    /* More than SQLite's cache, so that the file is written before the commit. */
    torment(&project, local_faults, "generate --db app.db --replace --rows 10 --rows people=120000");
}

static void generating_files(void **state)
{
    g_auto(Project) project = project_new();
    torment(&project, local_faults, "init");
    torment(&project, local_faults, "generate schema.sql --rows 20000 --format jsonl -o rows");
    prepare(&project, "generate schema.sql --rows 5 --format csv -o rows");
    cli_write(project.cli, "start/rows.sql", "earlier");
    torment(&project, local_faults, "generate schema.sql --rows 20000 --format csv -o rows");
    torment(&project, local_faults, "generate schema.sql --rows 20000 -o rows.sql");
    torment(&project, local_faults, "generate schema.sql --invalid -o rows.sql");
    assert_contains(cli_run(project.cli, 3, "generate start/schema.sql -o /dev/full")->err->str,
                    "No space left");
}

static void testing(void **state)
{
    g_auto(Project) project = project_new();
    cli_write(project.cli, "start/dbassay.yaml", "db: app.db\njobs: 2\n");
    cli_write(project.cli, "start/cases.yaml",
              "- {name: reads, sql: SELECT id FROM orders WHERE total > 10 AND id < 4}\n"
              "- {name: writes, sql: DELETE FROM orders WHERE id = 2}\n");
    cli_write(project.cli, "start/slow.yaml",
              "- {name: forks, command: [sh, -c, 'sleep 1000 & sleep 0.3']}\n");
    prepare(&project, "generate schema.sql --rows 5");
    prepare(&project, "test --filter reads");
    torment(&project, signals, "test slow.yaml");
    torment(&project, signals,
            "test -- sh -c 'sleep 1000 & sqlite3 app.db \"DELETE FROM orders\"; sleep 0.3'");
    torment(&project, local_faults, "test --accept");
    prepare(&project, "test --accept");
    torment(&project, local_faults, "test --filter reads");
    torment(&project, local_faults, "mutate --kinds sql");
    torment(&project, local_faults, "mutate --kinds sql --shard 1/2");
    cli_write(project.cli, "start/page/index.html", "earlier");
    torment(&project, local_faults, "report --html page --junit results.xml");
    prepare(&project, "test --shard 1/2");
    prepare(&project, "test --shard 2/2");
    prepare(&project, "test --filter reads");
    torment(&project, local_faults, "merge .dbassay/run-1-of-2.db .dbassay/run-2-of-2.db");
}

static void exploring(void **state)
{
    static const char compiler[] = BUILD_DIR "/dbassay-cc";
    if (!g_file_test(compiler, G_FILE_TEST_EXISTS))
        skip();
    g_auto(Project) project = project_new();
    cli_write(project.cli, "few.c",
              "int atoi(const char *);\nint main(int n, char **words) { return atoi(words[1]) == 7 ? "
              "puts(\"7\") : 0; }\n");
    g_auto(ProcessResult) built = {0};
    ProcessSpec build = {(const char *[]){compiler, "-include", "stdio.h", "few.c", "-o", "few", NULL},
                         .folder = cli_path(project.cli, ".")};
    assert_true(process_run(&build, &built, NULL) && built.status == 0);
    prepare(&project, "generate schema.sql --db app.db --rows 5");
    torment(&project, local_faults, "explore --db app.db --jobs 1 -o found.yaml -- ../few 1");
}

static void making_messages(void **state)
{
    g_auto(Project) project = project_new();
    cli_write(project.cli, "start/note.dtd",
              "<!ELEMENT note (to+, body?)>\n<!ELEMENT to (#PCDATA)>\n<!ELEMENT body (#PCDATA)>\n"
              "<!ATTLIST note urgent (yes|no) #REQUIRED>\n");
    prepare(&project, "xml generate note.dtd --count 3 --seed 2 -o messages");
    torment(&project, local_faults, "xml generate note.dtd --count 1000 -o messages");
    torment(&project, local_faults, "xml mutate note.dtd -o mutants");
}

static void torment_server(Project *project, const char *schema)
{
    Arena *arena = &project->arena;
    cli_write(project->cli, "start/schema.sql", schema);
    cli_write(project->cli, "start/cases.yaml",
              "- {name: a, sql: DELETE FROM people, expect: {changes: any}}\n");
    const char *options = arena_printf(arena, "--db '%s' --scratch '%s'", project->url, project->admin);
    torment(project, signals, arena_printf(arena, "generate schema.sql --rows 6000 %s", options));
    project->renewal = arena_printf(arena, "%s; CREATE DATABASE app", project->renewal);
    torment(project, signals, arena_printf(arena, "generate schema.sql --rows 6000 %s", options));
    project->setup = SCHEMA "; INSERT INTO people (id) VALUES (1)";
    torment(project, server_faults,
            arena_printf(arena, "generate --replace --rows 6000 --db '%s'", project->url));
    prepare(project, arena_printf(arena, "test %s", options));
    torment(project, signals, arena_printf(arena, "test --jobs 1 %s", options));
    /* Private servers are slow to start. */
    if (g_getenv("ROUNDS"))
        torment(project, signals, arena_printf(arena, "test --jobs 1 --db '%s'", project->url));
}

static void on_postgres(void **state)
{
    g_autofree char *url = test_postgres_url(*state, "postgres", "app");
    g_autofree char *admin = test_postgres_url(*state, "postgres", "postgres");
    g_auto(Project) project = project_new();
    project.url = url;
    project.admin = admin;
    project.client = test_postgres_psql;
    project.renewal = "DROP DATABASE IF EXISTS app WITH (FORCE)";
    project.litter_query = "SELECT datname FROM pg_database WHERE datname ~ 'dbassay' UNION"
                           " SELECT rolname FROM pg_roles WHERE rolname ~ 'dbassay'";
    project.sessions_query =
        "SELECT pid FROM pg_stat_activity WHERE concat(datname, application_name) ~ '^app|dbassay_scratch'";
    project.cut_query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'app'";
    torment_server(&project, SCHEMA);
}

static void on_mysql(void **state)
{
    g_autofree char *url = test_mysql_url(*state, "root", "app"),
                    *admin = test_mysql_url(*state, "root", "mysql");
    g_auto(Project) project = project_new();
    project.url = url;
    project.admin = admin;
    project.client = test_mysql_client;
    project.renewal = "DROP DATABASE IF EXISTS app";
    project.litter_query =
        "SHOW DATABASES LIKE 'dbassay%'; SELECT user FROM mysql.user WHERE user LIKE 'dbassay%'";
    project.sessions_query =
        "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND command <> 'Daemon'";
    project.cut_query = "CALL cut_off()";
    ask(&project, admin,
        "DELIMITER $\nCREATE PROCEDURE cut_off() BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;"
        " SET @victim = (SELECT min(id) FROM information_schema.processlist WHERE db = 'app'); KILL @victim; "
        "END$");
    torment_server(&project, SCHEMA " ENGINE = MyISAM");
}

int main(int count, char **words)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const struct CMUnitTest local[] = {cmocka_unit_test(generating_into_sqlite),
                                       cmocka_unit_test(generating_files), cmocka_unit_test(testing),
                                       cmocka_unit_test(exploring), cmocka_unit_test(making_messages)};
    const struct CMUnitTest postgres[] = {cmocka_unit_test(on_postgres)},
                            mysql[] = {cmocka_unit_test(on_mysql)};
    const char *part = count > 1 ? words[1] : "local postgres mysql";
    return (strstr(part, "local") ? cmocka_run_group_tests(local, NULL, NULL) : 0) +
           (strstr(part, "postgres")
                ? cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop)
                : 0) +
           (strstr(part, "mysql") ? test_mysql_run(mysql, G_N_ELEMENTS(mysql)) : 0);
}
