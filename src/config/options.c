#include "config/options.h"

#include "base/error.h"

#include <string.h>

#define MOST_ROWS UINT64_C(1000000000000)
enum { MOST_JOBS = 1024, MOST_SHARDS = 1000000, MOST_SECONDS = 7 * 86400 };

static bool same_word(const char *text, const char *word)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "_", '-');
    return g_ascii_strcasecmp(plain, word) == 0;
}

int option_parse_choice(const char *text, const char *const *choices, GError **error)
{
    for (int i = 0; choices[i]; i++)
        if (same_word(text, choices[i]))
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    error_set(error, ERROR_INPUT, "\"%s\" is unknown; choose from %s", text, list);
    return -1;
}

bool option_parse_switch(const char *text, bool *result, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = option_parse_choice(text, words, NULL);
    *result = index % 2 == 1;
    return index >= 0 || error_set(error, ERROR_INPUT, "\"%s\" is neither true nor false", text);
}

static bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, min, max, number, NULL) ||
           error_set(error, ERROR_INPUT,
                     "\"%s\" is not a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, text,
                     min, max);
}

bool option_parse_count(const char *text, int64_t *count, GError **error)
{
    g_autoptr(GString) digits = g_string_new(text);
    g_string_replace(digits, "_", "", 0);
    int suffix = digits->len > 1 ? g_ascii_tolower(digits->str[digits->len - 1]) : 0;
    if (suffix == 'k' || suffix == 'm')
        g_string_overwrite(digits, digits->len - 1, suffix == 'k' ? "000" : "000000");
    uint64_t number;
    if (!parse_number(digits->str, 0, MOST_ROWS, &number, NULL))
        return error_set(error, ERROR_INPUT, "\"%s\" is not a number from 0 to 10^12; write 2500, 50k or 10M",
                         text);
    *count = (int64_t)number;
    return true;
}

static bool apply_switch(const Option *option, Settings *settings, const char *value,
                         G_GNUC_UNUSED const char *origin, GError **error)
{
    return option_parse_switch(value, &G_STRUCT_MEMBER(bool, settings, option->field), error);
}

static bool apply_text(const Option *option, Settings *settings, const char *value,
                       G_GNUC_UNUSED const char *origin, GError **error)
{
    G_STRUCT_MEMBER(const char *, settings, option->field) = arena_strdup(&settings->arena, value);
    return *value || error_set(error, ERROR_INPUT, "the value is empty");
}

static bool apply_cover(G_GNUC_UNUSED const Option *option, Settings *settings, const char *value,
                        G_GNUC_UNUSED const char *origin, GError **error)
{
    bool is_switch = option_parse_switch(value, &settings->cover, NULL);
    settings->cover |= !is_switch;
    settings->cover_file = is_switch ? NULL : arena_strdup(&settings->arena, value);
    return *value || error_set(error, ERROR_INPUT, "the value is empty");
}

static bool apply_format(const Option *option, Settings *settings, const char *value, const char *origin,
                         GError **error)
{
    int index = option_parse_choice(value, option->choices, error);
    return index >= 0 && apply_text(option, settings, option->choices[index], origin, error);
}

static bool apply_seed(const Option *option, Settings *settings, const char *value,
                       G_GNUC_UNUSED const char *origin, GError **error)
{
    return parse_number(value, 0, UINT64_MAX, &G_STRUCT_MEMBER(uint64_t, settings, option->field), error);
}

static bool apply_jobs(const Option *option, Settings *settings, const char *value,
                       G_GNUC_UNUSED const char *origin, GError **error)
{
    uint64_t jobs;
    if (!parse_number(value, 1, MOST_JOBS, &jobs, error))
        return false;
    G_STRUCT_MEMBER(int, settings, option->field) = (int)jobs;
    return true;
}

static bool apply_shard(G_GNUC_UNUSED const Option *option, Settings *settings, const char *value,
                        G_GNUC_UNUSED const char *origin, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "/", 2);
    uint64_t shard, count;
    if (g_strv_length(parts) != 2 || !parse_number(parts[1], 1, MOST_SHARDS, &count, NULL) ||
        !parse_number(parts[0], 1, count, &shard, NULL))
        return error_set(error, ERROR_INPUT,
                         "\"%s\" is not I/N with I from 1 to N, such as 2/4; N is at most %d", value,
                         MOST_SHARDS);
    settings->shard = (int)shard;
    settings->shard_count = (int)count;
    return true;
}

static bool apply_rows(G_GNUC_UNUSED const Option *option, Settings *settings, const char *value,
                       const char *origin, GError **error)
{
    const char *equals = strrchr(value, '=');
    if (!equals || equals == value)
        return option_parse_count(value, &settings->rows, error);
    g_autofree char *name = g_strndup(value, (size_t)(equals - value));
    return option_parse_count(equals + 1, &settings_add_table(settings, name, origin)->rows, error);
}

static bool apply_groups(G_GNUC_UNUSED const Option *option, Settings *settings, const char *value,
                         G_GNUC_UNUSED const char *origin, GError **error)
{
    return settings_add_group_folder(settings, value, error);
}

static bool apply_names(const Option *option, Settings *settings, const char *value,
                        G_GNUC_UNUSED const char *origin, GError **error)
{
    GPtrArray *list = G_STRUCT_MEMBER(GPtrArray *, settings, option->field);
    guint before = list->len;
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    for (char **name = names; *name; name++)
        if (*g_strstrip(*name))
            g_ptr_array_add(list, arena_strdup(&settings->arena, *name));
    return list->len > before || error_set(error, ERROR_INPUT, "the list is empty");
}

/* Sets a bit for each choice that is named. */
static bool apply_choices(const Option *option, Settings *settings, const char *value,
                          G_GNUC_UNUSED const char *origin, GError **error)
{
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    for (char **name = names; *name; name++) {
        int index = option_parse_choice(g_strstrip(*name), option->choices, error);
        if (index < 0)
            return false;
        G_STRUCT_MEMBER(unsigned, settings, option->field) |= 1U << index;
    }
    return true;
}

static bool apply_kinds(const Option *option, Settings *settings, const char *value, const char *origin,
                        GError **error)
{
    settings->kinds = settings->chose_kinds ? settings->kinds : 0;
    settings->chose_kinds = true;
    return apply_choices(option, settings, value, origin, error) &&
           (*value || error_set(error, ERROR_INPUT, "the list is empty"));
}

static bool apply_item(const Option *option, Settings *settings, const char *value,
                       G_GNUC_UNUSED const char *origin, GError **error)
{
    g_ptr_array_add(G_STRUCT_MEMBER(GPtrArray *, settings, option->field),
                    arena_strdup(&settings->arena, value));
    return *value || error_set(error, ERROR_INPUT, "the value is empty");
}

bool option_parse_seconds(const char *text, double *seconds, GError **error)
{
    char *unit;
    *seconds = g_ascii_strtod(text, &unit);
    *seconds *= g_str_equal(unit, "ms")  ? 0.001
                : g_str_equal(unit, "m") ? 60
                                         : !*unit || g_str_equal(unit, "s");
    return (*seconds >= 0.001 && *seconds <= MOST_SECONDS) ||
           error_set(error, ERROR_INPUT, "\"%s\" is not a time from 1ms to a week; write 30, 500ms or 5m",
                     text);
}

static bool apply_seconds(const Option *option, Settings *settings, const char *value,
                          G_GNUC_UNUSED const char *origin, GError **error)
{
    return option_parse_seconds(value, &G_STRUCT_MEMBER(double, settings, option->field), error);
}

static bool apply_choice(const Option *option, Settings *settings, const char *value,
                         G_GNUC_UNUSED const char *origin, GError **error)
{
    int index = option_parse_choice(value, option->choices, error);
    G_STRUCT_MEMBER(int, settings, option->field) = MAX(index, 0);
    return index >= 0;
}

static bool apply_count(const Option *option, Settings *settings, const char *value,
                        G_GNUC_UNUSED const char *origin, GError **error)
{
    return option_parse_count(value, &G_STRUCT_MEMBER(int64_t, settings, option->field), error);
}

static bool apply_percent(const Option *option, Settings *settings, const char *value,
                          G_GNUC_UNUSED const char *origin, GError **error)
{
    char *rest;
    double percent = G_STRUCT_MEMBER(double, settings, option->field) = g_ascii_strtod(value, &rest);
    return (rest > value && !rest[*rest == '%'] && percent >= 0 && percent <= 100) ||
           error_set(error, ERROR_INPUT, "\"%s\" is not a percentage from 0 to 100", value);
}

G_STATIC_ASSERT(sizeof(DiffFormat) == sizeof(int)); /* for apply_choice */

#define FIELD(name) .field = offsetof(Settings, name)

const Option options[] = {
    {"db", "URL", "The database: postgresql://, mysql://, mariadb:// or a SQLite file", apply_text,
     .set = OPTIONS_DATABASE, FIELD(db)},
    {"engine", "NAME", "Without --db: sqlite (the default), postgres, mariadb or mysql", apply_text,
     .set = OPTIONS_DATABASE, FIELD(engine),
     .choices = (const char *const[]){"sqlite", "postgres", "mariadb", "mysql", NULL}},
    {"scratch", "URL", "A disposable server on which to load schema files", apply_text,
     .set = OPTIONS_DATABASE, FIELD(scratch)},

    {"rows", "[TABLE=]N", "Rows for every table (default 100), or exactly N for one; repeatable", apply_rows,
     .set = OPTIONS_STATE, .is_list = true},
    {"only", "TABLES", "Fill only these tables, and the parents that they need", apply_names,
     .set = OPTIONS_STATE, FIELD(only), .is_list = true},
    {"groups", "DIR", "Data groups: a file per column, named COLUMN or TABLE.COLUMN", apply_groups,
     .set = OPTIONS_STATE, .is_path = true, .is_list = true},
    {"heuristics", "LIST", "Any of boundary, nulls, duplicates, all-groups", apply_choices,
     .set = OPTIONS_STATE, FIELD(heuristics), .is_list = true, /* in the order of Heuristic's bits */
     .choices = (const char *const[]){"boundary", "nulls", "duplicates", "all-groups", NULL}},
    {"now", "TIME", "The moment that dates lead up to, such as 2026-03-01", apply_text, .set = OPTIONS_STATE,
     FIELD(now)},

    {"invalid", NULL, "Write rows that each break one constraint, as a test script", apply_switch,
     .set = OPTIONS_GENERATE, FIELD(invalid), .rival = "cover"},
    {"cover", "[QUERIES.sql]",
     "Make only the rows that cover these queries' rules, or the recorded run's gaps", apply_cover,
     .set = OPTIONS_GENERATE, FIELD(cover), .rival = "invalid"},
    {"format", "NAME", "sql (the default), csv or jsonl", apply_format, .set = OPTIONS_GENERATE,
     FIELD(format), .choices = (const char *const[]){"sql", "csv", "jsonl", NULL}},
    {"output", "PATH", "The SQL file, or the folder for CSV and JSON Lines", apply_text,
     .set = OPTIONS_GENERATE, FIELD(output), .letter = 'o', .is_path = true},
    {"append", NULL, "Also add rows to tables that hold some", apply_switch, .set = OPTIONS_GENERATE,
     FIELD(append), .rival = "replace"},
    {"replace", NULL, "Empty the tables first", apply_switch, .set = OPTIONS_GENERATE, FIELD(replace),
     .rival = "append"},
    {"yes", NULL, "Do not ask before --replace deletes rows on a remote server", apply_switch,
     .set = OPTIONS_GENERATE, FIELD(yes), .letter = 'y'},
    {"dry-run", NULL, "Show the plan and write nothing", apply_switch, .set = OPTIONS_GENERATE,
     FIELD(dry_run), .letter = 'n'},
    {"keep-going", NULL, "Fill what can be filled, and name the rest", apply_switch, .set = OPTIONS_GENERATE,
     FIELD(keep_going), .letter = 'k'},
    {"no-triggers", NULL, "Do not fire triggers while loading", apply_switch, .set = OPTIONS_GENERATE,
     FIELD(no_triggers)},

    {"schema", "PATH", "Without --db: a schema file or migrations to generate the state from", apply_item,
     .set = OPTIONS_RUN, FIELD(schema), .is_path = true, .is_list = true},
    {"env", "NAME=VALUE", "A variable for the application, such as DB_PORT={port}; repeatable", apply_item,
     .set = OPTIONS_RUN, FIELD(env), .is_list = true},
    {"timeout", "SECONDS", "The time limit of a case (default 60)", apply_seconds, .set = OPTIONS_RUN,
     FIELD(timeout)},
    {"mask", "COLUMNS", "Ignore changes to COLUMN, TABLE.COLUMN or TABLE.*", apply_names, .set = OPTIONS_RUN,
     FIELD(mask), .is_list = true},
    {"ignore", "PATTERN", "Do not score statements that hold this; * is any text; repeatable", apply_item,
     .set = OPTIONS_RUN, FIELD(ignore), .is_list = true},

    {"cases", "PATH", "The cases to run if none are named (default: cases/ and cases.yaml)", apply_item,
     .set = OPTIONS_TEST, FIELD(cases), .is_path = true, .is_list = true},
    {"filter", "PATTERN", "Only cases whose name holds this; * is any text, and =NAME is exact", apply_item,
     .set = OPTIONS_TEST, FIELD(filter), .letter = 'f', .is_list = true},
    {"fail-fast", NULL, "Stop at the first failure", apply_switch, .set = OPTIONS_TEST, FIELD(fail_fast),
     .letter = 'x'},
    {"accept", NULL, "Write what happened into the case files, as the expectation", apply_switch,
     .set = OPTIONS_TEST, FIELD(accept)},
    {"each", "FILES", "Run COMMAND as a test for each of these files, with {} as its path", apply_item,
     .set = OPTIONS_TEST, FIELD(each), .is_list = true},
    {"order", "FILE", "Run the tests in its order, one name a line, after any new ones", apply_text,
     .set = OPTIONS_TEST, FIELD(order), .is_path = true},
    {"tests", "FILE", "Run only the tests that it names, in that order", apply_text, .set = OPTIONS_TEST,
     FIELD(tests), .is_path = true},
    {"no-rules", NULL, "Record the SQL without measuring its coverage", apply_switch, .set = OPTIONS_TEST,
     FIELD(no_rules)},
    {"no-paths", NULL, "Of C code, measure only nodes and edges, which is faster", apply_switch,
     .set = OPTIONS_TEST, FIELD(no_paths)},

    {"html", "DIR", "Write the run as one page, DIR/index.html", apply_text, .set = OPTIONS_REPORT,
     FIELD(html), .is_path = true},
    {"junit", "FILE", "Write the tests' outcomes as JUnit XML", apply_text, .set = OPTIONS_REPORT,
     FIELD(junit), .is_path = true},
    {"lcov", "FILE", "Write C coverage as an lcov tracefile", apply_text, .set = OPTIONS_REPORT, FIELD(lcov),
     .is_path = true},
    {"uncovered", "FILE", "Write every uncovered SQL rule and C requirement", apply_text,
     .set = OPTIONS_REPORT, FIELD(uncovered), .is_path = true},
    {"tables-used", "FILE", "Write the tables and columns that each test reads and writes", apply_text,
     .set = OPTIONS_REPORT, FIELD(tables_used), .is_path = true},
    {"matrix", "FILE", "Write each test's cost and what it covers", apply_text, .set = OPTIONS_REPORT,
     FIELD(matrix), .is_path = true},
    {"survivors", "FILE", "Write every mutant that the tests did not notice", apply_text,
     .set = OPTIONS_REPORT, FIELD(survivors), .is_path = true},
    {"stryker", "FILE", "Write the mutants in Stryker's JSON format", apply_text, .set = OPTIONS_REPORT,
     FIELD(stryker), .is_path = true},
    {"save-baseline", "FILE", "Write the findings, for --baseline", apply_text, .set = OPTIONS_REPORT,
     FIELD(save_baseline), .is_path = true},

    {"min", "PERCENT", "Exit 1 if the score is lower", apply_percent, .set = OPTIONS_GATE, FIELD(min)},
    {"baseline", "FILE", "Exit 1 on a finding that is not in this file", apply_text, .set = OPTIONS_GATE,
     FIELD(baseline), .is_path = true},

    {"only", "TABLES", "Look only at these tables", apply_names, .set = OPTIONS_EXAMINE, FIELD(examined),
     .is_list = true},
    {"limit", "N", "Rows to show of each table or constraint (default 50)", apply_count,
     .set = OPTIONS_EXAMINE, FIELD(limit)},
    {"format", "NAME", "text (the default), json, or sql for a patch", apply_choice, .set = OPTIONS_DIFF,
     FIELD(diff_format), .choices = (const char *const[]){"text", "json", "sql", NULL}},
    {"output", "PATH", "The file to write (default dbassay.yaml); - prints it", apply_text,
     .set = OPTIONS_INIT, FIELD(init_output), .letter = 'o'},
    {"output", "FILE", "Save the sets as test cases, in place of printing them", apply_text,
     .set = OPTIONS_INPUTS, FIELD(cases_output), .letter = 'o'},

    {"lcov", "PATH", "Read tracefiles: one for each test, or a TN for each; repeatable", apply_item,
     .set = OPTIONS_MATRIX, FIELD(lcov_inputs), .is_path = true, .is_list = true},
    {"junit", "PATH", "With --lcov: read the tests' names and times; repeatable", apply_item,
     .set = OPTIONS_MATRIX, FIELD(junit_inputs), .is_path = true, .is_list = true},
    {"requirements", "KINDS", "Count only these, such as sql,edge,mutant (default: all)", apply_names,
     .set = OPTIONS_MATRIX, FIELD(requirements), .is_list = true},
    {"faults", "FILE", "A matrix of the faults that each test finds, to judge by", apply_text,
     .set = OPTIONS_MATRIX, FIELD(faults), .is_path = true},
    {"since", "REVISION", "Only tests that run C lines changed since this git revision", apply_text,
     .set = OPTIONS_CHOOSE, FIELD(since)},
    {"migration", "FILE", "Only tests that use the tables and columns it changes; repeatable", apply_item,
     .set = OPTIONS_CHOOSE, FIELD(migrations), .is_path = true, .is_list = true},
    {"budget", "SECONDS", "Only the tests that cover most in this time", apply_seconds, FIELD(budget)},
    {"time", "SECONDS", "Search no longer than this (default 10)", apply_seconds, .set = OPTIONS_CHOOSE,
     FIELD(time)},
    {"method", "NAME", "best (the default), greedy, 2-optimal, hgs or delayed-greedy", apply_choice,
     .set = OPTIONS_CHOOSE, FIELD(method),
     .choices = (const char *const[]){"best", "greedy", "2-optimal", "hgs", "delayed-greedy", NULL}},
    {"by", "NAME", "What a classic method compares: ratio (the default), coverage or cost", apply_choice,
     .set = OPTIONS_CHOOSE, FIELD(metric),
     .choices = (const char *const[]){"ratio", "coverage", "cost", NULL}},
    {"format", "NAME", "Names as they are (plain, the default), or for pytest, unittest or ctest",
     apply_choice, .set = OPTIONS_CHOOSE, FIELD(name_format),
     .choices = (const char *const[]){"plain", "pytest", "unittest", "ctest", NULL}},

    {"kinds", "LIST", "Which mutants: any of sql, schema and c (default: all)", apply_kinds,
     .set = OPTIONS_MUTATE, FIELD(kinds), .is_list = true,
     .choices = (const char *const[]){"sql", "schema", "c", NULL}},
    {"operators", "LIST", "Operators or families to use, such as all, or default,null", apply_names,
     .set = OPTIONS_MUTATE, FIELD(operators), .is_list = true},
    {"filter", "PATTERN", "Only mutants whose id, file, table or statement holds this", apply_item,
     .set = OPTIONS_MUTATE, FIELD(mutant_filter), .letter = 'f', .is_list = true},
    {"set-up", NULL, "Also mutate SQL that runs only outside any test, as migrations do", apply_switch,
     .set = OPTIONS_MUTATE, FIELD(set_up)},
    {"sample", "N", "Only so many mutants, drawn by --seed", apply_count, .set = OPTIONS_MUTATE,
     FIELD(sample)},
    {"show", "N", "Survivors to show, and to find rows for (default 20)", apply_count, .set = OPTIONS_MUTATE,
     FIELD(explained)},
    {"all-killers", NULL, "Go on after the first kill, for the full matrix", apply_switch,
     .set = OPTIONS_MUTATE, FIELD(all_killers)},
    {"exhaustive", NULL, "Take no shortcut: run the whole suite afresh for each mutant", apply_switch,
     .set = OPTIONS_MUTATE, FIELD(exhaustive)},
    {"fresh", NULL, "Reuse no earlier verdict", apply_switch, .set = OPTIONS_MUTATE, FIELD(fresh)},

    {"time", "SECONDS", "Stop after this long (default 60)", apply_seconds, .set = OPTIONS_EXPLORE,
     FIELD(time)},
    {"output", "FILE", "Save the inputs as test cases", apply_text, .set = OPTIONS_EXPLORE,
     FIELD(cases_output), .letter = 'o'},
    {"fixed-args", "N", "Leave the first N arguments as they are", apply_count, .set = OPTIONS_EXPLORE,
     FIELD(fixed_arguments)},
    {"stdin", "FILE", "Standard input is an input too, and starts as FILE", apply_text,
     .set = OPTIONS_EXPLORE, FIELD(stdin_path), .is_path = true},
    {"variable", "NAMES", "These variables of the environment are inputs too", apply_names,
     .set = OPTIONS_EXPLORE, FIELD(variables), .is_list = true},
    {"function", "NAME", "The inputs are this function's parameters, not the arguments", apply_text,
     .set = OPTIONS_EXPLORE, FIELD(function)},
    {"show-queries", NULL, "Print each auxiliary query", apply_switch, .set = OPTIONS_EXPLORE,
     FIELD(show_queries)},
    {"no-auxiliary", NULL, "Do without auxiliary queries, for comparison", apply_switch,
     .set = OPTIONS_EXPLORE, FIELD(no_auxiliary)},
    {"no-new-rows", NULL, "Keep to the rows that the database has", apply_switch, .set = OPTIONS_EXPLORE,
     FIELD(no_new_rows)},

    {"root", "NAME", "The messages' root element, if the schema has several", apply_text, .set = OPTIONS_XML,
     FIELD(root)},
    {"count", "N", "How many messages to make; for mutate, at most how many to add", apply_count,
     .set = OPTIONS_XML, FIELD(count)},
    {"output", "DIR", "The folder for the messages", apply_text, .set = OPTIONS_XML, FIELD(xml_output),
     .letter = 'o'},
    {"url", "URL", "Post the messages to this service", apply_text, .set = OPTIONS_XML_TARGET, FIELD(url)},
    {"header", "TEXT", "An HTTP header, as \"Name: value\"; repeatable", apply_item,
     .set = OPTIONS_XML_TARGET, FIELD(headers), .letter = 'H', .is_list = true},
    {"save", "FILE", "Save the accepted messages and the killed mutants as test cases", apply_text,
     .set = OPTIONS_XML_TARGET, FIELD(save), .is_path = true},

    {"seed", "N", "The same seed gives the same bytes (default 1)", apply_seed, .set = OPTIONS_COMMON,
     FIELD(seed)},
    {"jobs", "N", "Threads (default: all cores)", apply_jobs, .set = OPTIONS_COMMON, FIELD(jobs),
     .letter = 'j'},
    {"shard", "I/N", "Do only part I of N, counting from 1", apply_shard, .set = OPTIONS_COMMON},
    {"json", NULL, "Report as JSON", apply_switch, .set = OPTIONS_COMMON, FIELD(json)},
    {0},
};

const Option *option_find(const char *name)
{
    for (const Option *option = options; option->name; option++)
        if (same_word(name, option->name))
            return option;
    return NULL;
}

bool options_check(const Settings *settings, GError **error)
{
    for (const Option *option = options; option->name; option++) {
        const Option *rival = option->rival ? option_find(option->rival) : NULL;
        if (rival && G_STRUCT_MEMBER(bool, settings, option->field) &&
            G_STRUCT_MEMBER(bool, settings, rival->field))
            return error_set(error, ERROR_INPUT, "--%s and --%s exclude each other; choose one", option->name,
                             rival->name);
    }
    return true;
}
