#include "explore/program.h"

#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_STDIN = 1 << 16, FIRST_SECONDS = 20, LEAST_SECONDS = 2, SLOWDOWN = 10 };

struct Program {
    const Settings *settings;
    Sites *sites;
    Worker *worker;
    SuiteTaps *taps;
    Tap *tap;
    int descriptor;
    char *path, *silence;
    TraceFile *file;
    double time_limit;
    size_t runs, statements;
};

/* A file on a disk would cost a write for each page that a run touches. */
static bool map_trace(Program *program, GError **error)
{
    int descriptor = program->descriptor = memfd_create("dbassay-trace", MFD_CLOEXEC);
    program->path = g_strdup_printf("/proc/%d/fd/%d", (int)getpid(), descriptor);
    void *file = descriptor >= 0 && ftruncate(descriptor, TRACE_FILE_SIZE) == 0
                     ? mmap(NULL, TRACE_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    program->file = file == MAP_FAILED ? NULL : file;
    return program->file || error_set(error, ERROR_FAILURE, "no memory for a trace: %s", g_strerror(errno));
}

Program *program_new(Session *session, const Settings *settings, Sites *sites, GError **error)
{
    Program *program = g_new0(Program, 1);
    *program = (Program){settings, sites, .descriptor = -1,
                         .time_limit = settings->timeout > 0 ? settings->timeout : FIRST_SECONDS};
    if ((program->worker = session_worker(session, 0, error)) &&
        (program->taps = suite_taps_new(session, settings, &(TapLogSpec){TAP_NOTHING}, error)) &&
        (program->tap = suite_tap(program->taps, program->worker, error)) && map_trace(program, error))
        return program;
    program_free(program);
    return NULL;
}

void program_free(Program *program)
{
    if (!program)
        return;
    if (program->file)
        munmap(program->file, TRACE_FILE_SIZE);
    if (program->descriptor >= 0)
        close(program->descriptor);
    suite_taps_free(program->taps);
    g_free(program->path);
    g_free(program->silence);
    g_free(program);
}

Input *program_first_input(const Settings *settings, Arena *arena, GError **error)
{
    Input *input = arena_new(arena, Input, 1);
    for (size_t i = 0; i < TRACE_SOURCES; i++)
        input->texts[i] = arena_list(arena);
    for (const char *const *argument = settings->command + 1; *argument; argument++)
        g_ptr_array_add(input->texts[TRACE_ARGUMENT], (void *)*argument);
    FOR_EACH(const char, name, settings->variables)
        g_ptr_array_add(input->texts[TRACE_VARIABLE], (void *)g_getenv(name));
    g_autofree char *text =
        settings->stdin_path ? text_read_file(settings->stdin_path, LONGEST_STDIN, error) : g_strdup("");
    for (const char *line = text; line && *line; line += *line == '\n') {
        g_ptr_array_add(input->texts[TRACE_LINE], arena_strndup(arena, line, strcspn(line, "\n")));
        line += strcspn(line, "\n");
    }
    return text ? input : NULL;
}

static const char *joined(const GPtrArray *texts, const char *end, Arena *arena)
{
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_EACH(const char, text, texts)
        g_string_append(g_string_append(all, text), end);
    return arena_strdup(arena, all->str);
}

Case program_case(const Program *program, const Input *input, Arena *arena)
{
    const Settings *settings = program->settings;
    Case test = {"explore", .command = arena_list(arena), .env = arena_list(arena),
                 .given = arena_list(arena)};
    g_ptr_array_add(test.command, (void *)settings->command[0]);
    g_ptr_array_extend(test.command, input->texts[TRACE_ARGUMENT], NULL, NULL);
    if (settings->stdin_path)
        test.input = joined(input->texts[TRACE_LINE], "\n", arena);
    FOR_EACH(const char, value, input->texts[TRACE_VARIABLE])
        case_add_field(test.env, settings->variables->pdata[value_at], value ? sql_text(value) : sql_null(),
                       arena);
    if (settings->function)
        case_add_field(test.env, TRACE_FUNCTION_VARIABLE, sql_text(settings->function), arena);
    FOR_EACH(const char, value, input->texts[TRACE_PARAMETER])
        if (value)
            case_add_field(test.env, arena_printf(arena, TRACE_PARAMETER_PREFIX "%u", value_at + 1),
                           sql_text(value), arena);
    if (input->given)
        g_ptr_array_add(test.given, arena_copy(arena, &(CaseGiven){"the added rows", .sql = input->given},
                                               sizeof(CaseGiven)));
    return test;
}

static bool run(Program *program, const Case *test, CaseHooks hooks, CaseResult *result, GError **error)
{
    const TapResult *seen;
    hooks.unchecked = true;
    hooks.time_limit = program->time_limit;
    if (!suite_run_case(program->worker, program->tap, test, NULL, &hooks, result, &seen, error))
        return false;
    program->statements += seen->statements;
    if (seen->silence && !program->silence)
        program->silence = g_strdup(seen->silence);
    if (seen->bypass)
        return error_set(error, ERROR_INPUT, "exploring could change the real database: %s", seen->bypass);
    return program->runs || result->outcome != OUTCOME_BROKEN ||
           error_set(error, ERROR_INPUT, "%s", g_strchomp(arena_strdup(&result->arena, result->message)));
}

bool program_run(Program *program, const Input *input, bool observe, CaseResult *result, GError **error)
{
    g_auto(Arena) arena = {0};
    Case test = program_case(program, input, &arena);
    return run(program, &test, (CaseHooks){.observe = observe}, result, error);
}

static bool check_first(Program *program, const Trace *trace, const CaseResult *result, GError **error)
{
    const Settings *settings = program->settings;
    if (program->file->version != TRACE_VERSION)
        return error_set(error, ERROR_INPUT,
                         "%s was not built with %sdbassay-cc; build it with CC=dbassay-cc",
                         settings->command[0], program->file->version ? "this version of " : "");
    if (settings->function && !trace->entered_function)
        return error_set(
            error, ERROR_INPUT,
            "the program did not call a function named \"%s\"; start from a command line that does",
            settings->function);
    if (settings->timeout <= 0 && !result->process.timed_out)
        program->time_limit = MAX(LEAST_SECONDS, SLOWDOWN * result->seconds);
    return true;
}

Trace *program_trace(Program *program, const Input *input, CaseResult *result, GError **error)
{
    const Settings *settings = program->settings;
    TraceFile *file = program->file;
    memset(file->records, 0, MIN(file->used, TRACE_CAPACITY) * sizeof(TraceRecord));
    file->version = file->used = file->last_site = 0;
    file->known_sites = program->sites->all->len;
    g_auto(Arena) arena = {0};
    Case test = program_case(program, input, &arena);
    const char *environment[] = {
        arena_printf(&arena, TRACE_FILE_VARIABLE "=%s", program->path),
        arena_printf(&arena, TRACE_NAMES_VARIABLE "=,%s", joined(settings->variables, ",", &arena)),
        test.input ? arena_printf(&arena, TRACE_STDIN_VARIABLE "=%s", test.input) : NULL, NULL};
    if (!run(program, &test, (CaseHooks){.environment = environment}, result, error))
        return NULL;
    TraceSpec spec = {program->sites, !settings->no_auxiliary,
                      settings->function ? G_MAXUINT32
                                         : (uint32_t)MIN(settings->fixed_arguments, G_MAXINT32)};
    Trace *trace = trace_read(file, &spec);
    if (program->runs++ == 0 && !check_first(program, trace, result, error))
        g_clear_pointer(&trace, trace_free);
    return trace;
}

const char *program_problem(const CaseResult *result)
{
    static const struct {
        int signal;
        const char *problem;
    } crashes[] = {{SIGSEGV, "crashes with SIGSEGV"},
                   {SIGBUS, "crashes with SIGBUS"},
                   {SIGABRT, "aborts"},
                   {SIGFPE, "crashes with SIGFPE"},
                   {SIGILL, "crashes with SIGILL"},
                   {SIGTRAP, "crashes with SIGTRAP"}};
    const ProcessResult *process = &result->process;
    if (process->timed_out)
        return "hangs";
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        if (process->status == 128 + crashes[i].signal)
            return crashes[i].problem;
    return process->status && process->err &&
                   (strstr(process->err->str, "ERROR: AddressSanitizer") ||
                    strstr(process->err->str, ": runtime error: "))
               ? "is stopped by a sanitizer"
               : NULL;
}

const char *program_silence(const Program *program)
{
    return program->statements ? NULL : program->silence;
}
