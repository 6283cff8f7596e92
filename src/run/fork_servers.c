/* runtime/fork/server.h has the protocol. */
#include "run/fork_servers.h"

#include "../../runtime/c/coverage_format.h"
#include "../../runtime/fork/server.h"
#include "base/random.h"
#include "run/suite_runners.h"

#include <unistd.h>

enum { MOST_SERVERS = 4 };

typedef struct {
    uint64_t key;
    size_t fixed;      /* how many words of its command an order cannot replace; 0: the place is free */
    ProcessJobs *jobs; /* NULL if it cannot be forked */
} Server;

struct ForkServers {
    Server servers[MOST_SERVERS];
    size_t started;
};

ForkServers *fork_servers_new(void)
{
    return g_new0(ForkServers, 1);
}

static void server_clear(Server *server)
{
    process_jobs_stop(server->jobs);
    *server = (Server){0};
}

void fork_servers_free(ForkServers *servers)
{
    for (size_t i = 0; i < MOST_SERVERS; i++)
        server_clear(&servers->servers[i]);
    g_free(servers);
}

static bool is_for_one_run(const char *setting)
{
    return g_str_has_prefix(setting, "DBASSAY_TEST=") || g_str_has_prefix(setting, MUTANT_VARIABLE "=") ||
           g_str_has_prefix(setting, RISKS_VARIABLE "=");
}

/* Of what a server keeps. It dies with the thread that started it, and for C mutants it loads no libraries.
 */
static uint64_t key_of(const ProcessSpec *command, size_t fixed)
{
    uint64_t key = random_stream((uint64_t)gettid(), command->folder ? command->folder : "");
    for (size_t i = 0; i < fixed && command->argv[i]; i++)
        key = random_stream(key, command->argv[i]);
    for (const char *const *setting = command->environment; *setting; setting++)
        key = is_for_one_run(*setting) ? random_at(key, g_str_equal(*setting, MUTANT_VARIABLE "="))
                                       : random_stream(key, *setting);
    return key;
}

static Server *find_server(ForkServers *servers, const ProcessSpec *command)
{
    for (Server *server = servers->servers; server < servers->servers + MOST_SERVERS; server++)
        if (server->fixed && server->key == key_of(command, server->fixed))
            return server;
    return NULL;
}

static GString *order_for(const ProcessSpec *command, size_t fixed)
{
    GString *order = g_string_new(NULL);
    for (const char *const *setting = command->environment; *setting; setting++)
        if (is_for_one_run(*setting))
            g_string_append_c(g_string_append(order, *setting), '\0');
    g_string_append_c(order, '\0');
    for (const char *const *word = command->argv + fixed; *word; word++)
        g_string_append_c(g_string_append(order, *word), '\0');
    return order;
}

static ProcessJobs *start(Tap *tap, const ProcessSpec *command, size_t arguments, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *setting = command->environment; *setting; setting++)
        g_ptr_array_add(own, g_strdup(*setting));
    g_ptr_array_add(own, g_strdup_printf(SERVE_VARIABLE "=%d %zu", (int)getpid(), arguments));
    /* The loader then looks each symbol up once, and not in every child. */
    if (!g_getenv("LD_BIND_NOW"))
        g_ptr_array_insert(own, 0, g_strdup("LD_BIND_NOW=" SERVE_VARIABLE));
    /* The case's own settings come last. If one hides a hook, the program just runs. */
    GPtrArray *environment = arena_list(&arena);
    if (!suite_add_hooks(environment, &arena, error) || !tap_preload(tap, "fork-server.so", own, error))
        return NULL;
    g_ptr_array_extend(environment, own, NULL, NULL);
    g_ptr_array_add(environment, NULL);
    ProcessSpec spec = *command;
    spec.environment = (const char *const *)environment->pdata;
    return process_jobs_start(&spec, error);
}

static void ask(Server *server, const ProcessSpec *command, ProcessResult *result)
{
    g_autoptr(GString) order = order_for(command, server->fixed);
    if (!process_jobs_ask(server->jobs, order, command, result))
        server_clear(server);
}

static bool run_first(Server *server, Tap *tap, const ProcessSpec *command, size_t arguments,
                      ProcessResult *result, GError **error)
{
    server_clear(server);
    if (!(server->jobs = start(tap, command, arguments, error)))
        return false;
    bool waits = process_jobs_ask(server->jobs, NULL, command, result);
    /* Then its children would miss some SQL, or inherit the work of this mutant. */
    bool is_spoiled = !waits || tap_has_seen_sql(tap);
    server->fixed = 1 + (waits ? arguments - MIN(arguments, (size_t)result->status) : 0);
    server->key = key_of(command, server->fixed);
    if (waits) {
        process_result_clear(result);
        ask(server, command, result);
    }
    if (is_spoiled)
        g_clear_pointer(&server->jobs, process_jobs_stop);
    return true;
}

bool fork_servers_run(ForkServers *servers, Tap *tap, const ProcessSpec *command, ProcessResult *result,
                      GError **error)
{
    Server *server = find_server(servers, command);
    size_t arguments = g_strv_length((char **)command->argv) - 1;
    g_autoptr(GString) longest = order_for(command, 1);
    if (longest->len > MOST_ORDER_BYTES || arguments > MOST_SERVED_ARGUMENTS || (server && !server->jobs))
        return process_run(command, result, error);
    if (!server)
        return run_first(&servers->servers[servers->started++ % MOST_SERVERS], tap, command, arguments,
                         result, error);
    ask(server, command, result);
    return true;
}
