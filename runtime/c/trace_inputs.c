/* Inputs other than main's arguments: options, the environment and standard input. */
#include "runtime/c/trace.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { INPUT_ROOM = 1 << 16, NAME_ROOM = 256 };

static void add_option(const TraceFrame *call, uint32_t position, const char *dashes, const char *name,
                       size_t length, bool has_value)
{
    char text[NAME_ROOM];
    snprintf(text, sizeof text, "%s%.*s", dashes, (int)length, name);
    dbt_add_bytes((TraceRecord){TRACE_OPTION, .x = position, .y = has_value, .site = call->site}, text,
                  strlen(text));
}

/* A value stays the bytes of its argument, so the explorer need only learn which options there are. */
static void list_options(TraceFrame *call)
{
    static uint32_t listed;
    char **arguments = call->arguments[1].pointer;
    if (listed == call->site || call->arguments[0].bits < 1)
        return;
    listed = call->site;
    /* They go after the argument before optind, which may be a subcommand. */
    const TraceRecord *before = dbt_at(
        dbt_text(arguments[optind > 1 && optind <= call->arguments[0].bits ? optind - 1 : 0], TRACE_TO_END));
    uint32_t position = before->op == TRACE_INPUT ? before->y + 1 : 0;
    for (const char *letter = call->arguments[2].text; *letter; letter++)
        if (!strchr(":+-;", *letter))
            add_option(call, position, "-", letter, 1, letter[1] == ':');
    for (const struct option *option = call->count > 3 ? call->arguments[3].pointer : NULL;
         option && option->name; option++)
        add_option(call, position, "--", option->name, strlen(option->name), option->has_arg);
    add_option(call, position, "-", "@", 1, false);
}

static Node variable_read(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    const char *names = getenv(TRACE_NAMES_VARIABLE);
    char name[NAME_ROOM];
    snprintf(name, sizeof name, ",%s,", call->arguments[0].text);
    const char *found = names ? strstr(names, name) : NULL;
    if (!found)
        return 0;
    uint32_t index = 0;
    for (; names < found; names++)
        index += *names == ',';
    if (result.text)
        dbt_input(TRACE_VARIABLE, index, result.text, strlen(result.text));
    return dbt_either(dbt_compare(TRACE_GT, dbt_count(TRACE_VARIABLE, index, result.text != NULL), 0), 64,
                      result.bits ? result.bits : 1, 0);
}

/* A copy of standard input, in which each line is marked. What the program reads is matched up with it. */
static struct {
    char *text;
    size_t length, at;
    Node lines;
} input;

static bool is_input(const TraceFrame *call, int stream)
{
    const char *text = getenv(TRACE_STDIN_VARIABLE);
    if (!text || (stream >= 0 && call->arguments[stream].pointer != stdin))
        return false;
    if (!input.text) {
        input.text = dbt_allocate(INPUT_ROOM + 1);
        input.length = strnlen(text, INPUT_ROOM);
        memcpy(input.text, text, input.length);
        uint32_t count = 0;
        for (const char *line = input.text; *line; line += *line == '\n') {
            dbt_input(TRACE_LINE, count++, line, strcspn(line, "\n"));
            line += strcspn(line, "\n");
        }
        input.lines = dbt_count(TRACE_LINE, 0, count);
    }
    return true;
}

/* Whether there is a line at the place that the program has come to, or after the blanks there. */
static Node has_more(bool skips_blanks)
{
    size_t end = input.at + (skips_blanks ? strspn(input.text + input.at, " \t\n") : 0);
    int64_t line = 0;
    for (size_t i = 0; i < end; i++)
        line += input.text[i] == '\n';
    return dbt_compare(TRACE_GT, input.lines, line);
}

static void take(const char *to, size_t length)
{
    length = length < input.length - input.at ? length : input.length - input.at;
    dbt_copy(to, input.text + input.at, length);
    input.at += length;
}

static Node line_read(const TraceFrame *call, TraceValue result, int allocates)
{
    if (!is_input(call, (int)call->count - 1))
        return 0;
    Node more = has_more(false);
    const char *line =
        allocates ? (result.bits > 0 ? *(char **)call->arguments[0].pointer : NULL) : call->arguments[0].text;
    if (line && (allocates || result.bits))
        take(line, strlen(line));
    return dbt_either(more, 64, result.bits > 0 ? result.bits : 1, allocates ? -1 : 0);
}

static Node character_read(const TraceFrame *call, TraceValue result, int stream)
{
    if (!is_input(call, stream))
        return 0;
    if (result.bits == EOF || input.at >= input.length)
        return dbt_either(has_more(false), 32, '1', EOF);
    return dbassay_trace_cast(TRACE_UNSIGNED_CAST, 32, dbassay_trace_load(input.text + input.at++, 1),
                              result.bits);
}

static Node character_returned(const TraceFrame *call, TraceValue result, int stream)
{
    if (is_input(call, stream) && result.bits != EOF && input.at)
        input.at--;
    return call->arguments[0].node;
}

static Node block_read(const TraceFrame *call, TraceValue result, int is_stream)
{
    const TraceValue *arguments = call->arguments;
    if (!is_input(call, is_stream ? 3 : -1) || (!is_stream && arguments[0].bits != STDIN_FILENO))
        return 0;
    Node more = has_more(false);
    Node line = dbt_text(input.text + input.at, strcspn(input.text + input.at, "\n"));
    int64_t size = is_stream ? arguments[1].bits : 1;
    if (result.bits > 0)
        take(arguments[!is_stream].text, (size_t)(result.bits * size));
    /* With room to spare, the count grows with the line. */
    if (line && size == 1 && result.bits > 0 && result.bits < arguments[2].bits) {
        int64_t length = dbt_at(line)->length;
        Node count = dbassay_trace_binary(
            TRACE_ADD, 64, length, dbt_add((TraceRecord){TRACE_LENGTH, 64, .a = line, .value = length}),
            result.bits - length, 0, result.bits);
        return dbt_add((TraceRecord){TRACE_CHOICE, 64, .a = more, .b = count, .c = dbt_constant(64, 0),
                                     .value = result.bits});
    }
    return dbt_either(more, 64, result.bits > 0 ? result.bits : 1, 0);
}

static Node input_scanned(const TraceFrame *call, TraceValue result, int stream)
{
    if (!is_input(call, stream))
        return 0;
    uint32_t first = (uint32_t)(stream + 1);
    const char *format = call->arguments[first].text, *text = input.text + input.at;
    const char *line = text + strspn(text, " \t\n");
    Node more = has_more(true), rest = dbt_text(line, strcspn(line, "\n"));
    if (rest)
        dbt_add_bytes((TraceRecord){TRACE_PATTERN, .a = rest, .site = call->site}, format, strlen(format));
    input.at = (size_t)(dbt_scanned(call, text, first, result.bits) - input.text);
    return dbt_either(more, 32, result.bits == EOF ? call->count - first - 1 : result.bits, EOF);
}

const TraceModel dbt_input_models[] = {
    {"getopt getopt_long getopt_long_only __posix_getopt ", .before = list_options},
    {"getenv secure_getenv ", .after = variable_read},
    {"fgets fgets_unlocked ", .after = line_read},
    {"getline getdelim __getdelim ", line_read, .how = true},
    {"getchar getchar_unlocked ", character_read, .how = -1},
    {"getc fgetc getc_unlocked fgetc_unlocked ", character_read, .how = 0},
    {"ungetc ", character_returned, .how = 1},
    {"fread fread_unlocked ", block_read, .how = true},
    {"read ", block_read, .how = false},
    {"scanf ", input_scanned, .how = -1},
    {"fscanf ", input_scanned, .how = 0},
    {0},
};
