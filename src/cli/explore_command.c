#include "base/runtime.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "explore/explore.h"
#include "report/pieces.h"

enum { LONGEST_SHOWN = 60 };

/* `path` as seen from `folder`. */
static const char *relative_path(const char *path, const char *folder, Arena *arena)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL),
                    *base = g_canonicalize_filename(folder, NULL);
    g_autoptr(GString) up = g_string_new(NULL);
    for (char *slash;
         (slash = strrchr(base, '/')) && !(g_str_has_prefix(absolute, base) && absolute[strlen(base)] == '/');
         *slash = '\0')
        g_string_append(up, "../");
    return *base ? arena_printf(arena, "%s%s", up->str, absolute + strlen(base) + 1)
                 : arena_strdup(arena, absolute);
}

static const char *place_of(const Site *site, Arena *arena)
{
    const char *relative = relative_path(site->file, ".", arena);
    return arena_printf(arena, "%s:%u:%u", g_str_has_prefix(relative, "../") ? site->file : relative,
                        site->line, site->column);
}

/* As a shell would take it. */
static const char *command_text(const Case *test, Arena *arena)
{
    g_autoptr(GString) line = g_string_new(NULL);
    FOR_EACH(const CaseField, field, test->env) {
        if (field->value.kind == SQL_NULL)
            continue;
        g_string_append_printf(line, "%s=", field->name);
        terminal_append_word(line, field->value.bytes);
        g_string_append_c(line, ' ');
    }
    FOR_EACH(const char, word, test->command)
        terminal_append_word(g_string_append(line, word_at ? " " : ""), word);
    if (test->input && *test->input)
        terminal_append_word(g_string_append(line, " <<<"),
                             arena_strndup(arena, test->input, strlen(test->input) - 1));
    return arena_strdup(arena, line->str);
}

static const char *problem_text(const Find *find, Arena *arena)
{
    return find->problem && find->last_site
               ? arena_printf(arena, "%s after %s", find->problem, place_of(find->last_site, arena))
               : find->problem;
}

static void print_json(const Find *find, Arena *arena)
{
    g_autoptr(GString) line = g_string_new("{\"args\": ");
    report_append_json_texts(line, find->input->texts[TRACE_ARGUMENT]);
    records_append_json_text(g_string_append(line, ", \"stdin\": "), find->test.input);
    g_string_append(line, ", \"env\": {");
    FOR_EACH(const CaseField, field, find->test.env)
        records_append_json_member(g_string_append(line, field_at ? ", " : ""), field->name, &field->value);
    records_append_json_text(g_string_append(line, "}, \"given\": "), find->input->given);
    g_string_append_printf(line, ", \"exit\": %d, \"problem\": ", find->status);
    records_append_json_text(line, problem_text(find, arena));
    printf("%s}\n", line->str);
}

static void print_find(const Find *find, Arena *arena)
{
    printf("%s", command_text(&find->test, arena));
    if (find->problem)
        terminal_print(stdout, STYLE_BAD, "  # %s", problem_text(find, arena));
    else
        terminal_print(stdout, STYLE_FAINT, "  # exit %d", find->status);
    puts(find->input->given ? ", with these rows:" : "");
    g_auto(GStrv) lines = g_strsplit(find->input->given ? find->input->given : "", "\n", 0);
    for (char **line = lines; *line; line++)
        if (**line)
            terminal_print(stdout, STYLE_FAINT, "#   %s\n", *line);
}

static const char *explain(const Edge *edge, const Site *loser, const Settings *settings, Arena *arena)
{
    static const char *const reasons[] = {
        [MISS_UNTRIED] = "exploring stopped before it was tried",
        [MISS_IMPOSSIBLE] = "the query cannot give such a result",
        [MISS_CONTRADICTION] = "it contradicts the conditions before it",
        [MISS_UNREADABLE_SQL] = "it depends on SQL that dbassay cannot parse",
        [MISS_NO_ROWS] = "no rows of the database lead there",
        [MISS_SLOW_QUERY] = "its auxiliary query took more than a tenth of --time",
        [MISS_WENT_ELSEWHERE] = "the inputs that were found for it went another way",
    };
    if (edge->miss == MISS_NO_ROWS && edge->rows_attempts)
        return "no rows of the database lead there, and none could be made";
    if (edge->miss != MISS_CONSTANT)
        return reasons[edge->miss];
    if (*edge->site->library)
        return arena_printf(arena, "it depends on what %s() returns", edge->site->library);
    return arena_printf(arena, "its condition was not computed from inputs%s%s",
                        settings->no_auxiliary ? "" : " or rows",
                        loser ? arena_printf(arena, ", unless through %s() on line %u, which is not followed",
                                             loser->library, loser->line)
                              : "");
}

/* For the sites from `first` to the end of its function. Gives the next one. */
static guint explain_function(const GPtrArray *sites, guint first, const Settings *settings, Arena *arena)
{
    const Site *start = sites->pdata[first], *loser = NULL, *untested = NULL;
    size_t hidden = 0, all = 0;
    guint at = first;
    for (const Site *site;
         at < sites->len && (site = sites->pdata[at]) && g_str_equal(site->function, start->function); at++) {
        loser = site->loses_values && *site->library ? site : loser;
        for (const Edge *edge = site->edges; edge < site->edges + site->edge_count; edge++, all++) {
            if (edge->miss == MISS_NEVER_TESTED && hidden++ == 0)
                untested = site;
            else if (!edge->is_taken && edge->miss != MISS_NEVER_TESTED)
                fprintf(stderr, "%s: %s to line %u: %s\n", place_of(site, arena),
                        site->is_switch ? "case" : "branch", edge->line ? edge->line : site->line,
                        explain(edge, loser, settings, arena));
        }
    }
    if (untested)
        fprintf(stderr, "%s: %zu branches of %s(): %s\n", place_of(untested, arena), hidden, start->function,
                hidden == all ? "no run came to them" : "they lie beyond one that was not taken");
    return at;
}

static void summarise(Exploration *found, const Settings *settings, double seconds)
{
    const GPtrArray *sites = found->sites.all;
    size_t problems = 0, with_rows = 0;
    FOR_EACH(const Find, find, found->finds) {
        problems += find->problem != NULL;
        with_rows += find->input->given != NULL;
    }
    fflush(stdout);
    if (found->edges_taken < found->sites.edge_count)
        terminal_print(stderr, STYLE_HEADING, "Not reached:\n");
    for (guint at = 0; at < sites->len;)
        at = sites->pdata[at] ? explain_function(sites, at, settings, &found->arena) : at + 1;
    if (found->warning)
        terminal_print(stderr, STYLE_WARNING, "No SQL statement was seen: %s\n", found->warning);
    fprintf(stderr, "Reached %zu of %zu branches in %.1f s, with %zu runs and %zu auxiliary queries. %s\n",
            found->edges_taken, found->sites.edge_count, seconds, found->runs, found->queries,
            found->ran_out_of_time ? "The time ran out; --time gives it more." : "Nothing is left to try.");
    terminal_print(stderr, problems ? STYLE_BAD : STYLE_PLAIN,
                   "Inputs kept: %u. With new rows: %zu. Crashes and hangs: %zu.\n", found->finds->len,
                   with_rows, problems);
}

/* A case runs in its file's folder. One that crashes is skipped, since no right outcome is known for it. */
static bool save_cases(Exploration *found, const char *path, GError **error)
{
    Arena *arena = &found->arena;
    GPtrArray *cases = arena_list(arena);
    g_autofree char *folder = g_path_get_dirname(path);
    FOR_EACH(Find, find, found->finds) {
        Case *test = &find->test;
        const char *program = test->command->pdata[0];
        g_autofree char *name = g_path_get_basename(program);
        test->command->pdata[0] = name;
        g_autofree char *shown = g_utf8_make_valid(command_text(test, arena), -1);
        *g_utf8_offset_to_pointer(shown, MIN(g_utf8_strlen(shown, -1), LONGEST_SHOWN)) = '\0';
        test->name = arena_printf(arena, "%u: %s", find_at + 1, g_strchomp(shown));
        test->skip = find->problem ? arena_printf(arena, "it %s", problem_text(find, arena)) : NULL;
        test->comment = find->input->given ? "The database has no rows that lead here." : NULL;
        const char *relative = relative_path(program, folder, arena);
        test->command->pdata[0] = (void *)(!strchr(program, '/') || *program == '/' ? program
                                           : strchr(relative, '/')                  ? relative
                                                                   : arena_printf(arena, "./%s", relative));
        g_ptr_array_add(cases, test);
    }
    g_mkdir_with_parents(folder, 0777);
    return cases_save(cases, path, error);
}

static void show_query(const char *sql)
{
    terminal_print(stderr, STYLE_FAINT, "%s;\n", sql);
}

static ExitStatus run(const Settings *settings, GError **error)
{
    if (!settings->command || !settings->command[0] || settings->operands->len) {
        error_set(error, ERROR_INPUT,
                  "name the program after --, as in: dbassay explore --db app.db -- ./app ARG...");
        return EXIT_USAGE;
    }
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Exploration) found =
        FROM_MODULE("solver", explore)(settings, settings->show_queries ? show_query : NULL, error);
    if (!found)
        return EXIT_TROUBLE;
    bool has_problem = false;
    FOR_EACH(const Find, find, found->finds) {
        has_problem |= find->problem != NULL;
        if (g_strcmp0(settings->cases_output, "-") != 0)
            (settings->json ? print_json : print_find)(find, &found->arena);
    }
    summarise(found, settings, g_timer_elapsed(timer, NULL));
    if (settings->cases_output && !save_cases(found, settings->cases_output, error))
        return EXIT_TROUBLE;
    return has_problem ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const char *const examples[] = {"--db app.db -- ./app 0 12345",
                                       "--db postgresql://localhost/shop -o cases/app.yaml -- ./app list",
                                       "--db app.db --function calc_stat -- ./app 0 12345", NULL};

const Command explore_command = {
    .name = "explore",
    .operands = "-- PROGRAM [ARG...]",
    .summary = "Find inputs that take a C program along every branch",
    .description =
        "Starts from that command line, and changes its arguments to reach each branch. Where a branch\n"
        "depends on rows, a query of the database finds the input. Build the program with dbassay-cc.\n"
        "Every run gets a private copy of the database, but its other effects are real.",
    .examples = examples,
    .takes_command = true,
    .option_sets = OPTIONS_DATABASE | OPTIONS_STATE | OPTIONS_RUN | OPTIONS_EXPLORE | OPTIONS_COMMON,
    .run = run,
};
