/* printf and scanf, and SQLite's printf. Each conversion is done again on its own, to learn its extent. */
#include "runtime/c/trace.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

/* Where the format and the output are. The low bits are the index of the format. */
enum {
    FORMAT_INDEX = 3,
    IN_LIST = 4,
    TO_RESULT = 8,
    TO_POINTER = 16,
    TO_SECOND = 32,
    SIZED = 64,
    SQLITE = 128
};
enum { SPEC_ROOM = 64, NUMBER_ROOM = 400 };

typedef struct {
    const TraceValue *next, *end;
    const char *out, *out_end;
    bool is_sqlite;
} Printing;

typedef struct {
    char flags[8], letter;
    int width, precision; /* or -1 */
    bool is_long;
} Conversion;

static TraceValue next_argument(Printing *printing)
{
    return printing->next < printing->end ? *printing->next++ : (TraceValue){0};
}

static int read_count(Printing *printing, const char **format)
{
    if (**format == '*') {
        ++*format;
        return (int)next_argument(printing).bits;
    }
    return **format >= '0' && **format <= '9' ? (int)strtol(*format, (char **)format, 10) : -1;
}

static Conversion read_conversion(Printing *printing, const char **format)
{
    Conversion conversion = {.precision = -1};
    for (size_t i = 0; **format && strchr("-+ #0'", **format) && i + 1 < sizeof conversion.flags; i++)
        conversion.flags[i] = *(*format)++;
    conversion.width = read_count(printing, format);
    if (**format == '.') {
        ++*format;
        conversion.precision = read_count(printing, format);
    }
    for (; **format && strchr(printing->is_sqlite ? "l" : "hljztq", **format); ++*format)
        conversion.is_long |= **format != 'h';
    conversion.letter = **format;
    *format += conversion.letter != '\0';
    return conversion;
}

/* How many of `length` more bytes the output has. */
static size_t fitting(const Printing *printing, size_t length)
{
    size_t left = (size_t)(printing->out_end - printing->out);
    return length < left ? length : left;
}

static void print_number(Printing *printing, const Conversion *conversion, TraceValue value)
{
    char spec[SPEC_ROOM], text[NUMBER_ROOM];
    bool is_real = strchr("feEgG", conversion->letter);
    snprintf(spec, sizeof spec, "%%%s*.*%s%c", conversion->flags, conversion->is_long && !is_real ? "ll" : "",
             conversion->letter);
    int width = conversion->width > 0 ? conversion->width : 0;
    if (is_real)
        snprintf(text, sizeof text, spec, width, conversion->precision, value.real);
    else if (conversion->is_long)
        snprintf(text, sizeof text, spec, width, conversion->precision, (long long)value.bits);
    else
        snprintf(text, sizeof text, spec, width, conversion->precision, (int)value.bits);
    size_t length = fitting(printing, strlen(text)), blanks = strspn(text, " "),
           digits = strcspn(text + blanks, " ");
    if (dbt_varies(value.node) && length == strlen(text) && memcmp(printing->out, text, length) == 0) {
        uint32_t base = strchr("xX", conversion->letter) ? 16 : conversion->letter == 'o' ? 8 : 10;
        TraceRecord record = {TRACE_WRITTEN, TRACE_TEXT, .a = value.node, .x = base};
        dbt_mark(printing->out + blanks, digits, dbt_add_bytes(record, text + blanks, digits));
    }
    printing->out += length;
}

static void print_string(Printing *printing, const Conversion *conversion, const char *text)
{
    char letter = conversion->letter;
    if (!text) {
        printing->out += fitting(printing, letter == 'Q'                          ? strlen("NULL")
                                           : printing->is_sqlite && letter == 's' ? 0
                                                                                  : strlen("(null)"));
        return;
    }
    size_t limit = conversion->precision < 0 ? TRACE_TO_END : (size_t)conversion->precision;
    size_t length = strnlen(text, limit), quotes = 0;
    for (size_t i = 0; i < length && strchr("qQw", letter); i++)
        quotes += text[i] == (letter == 'w' ? '"' : '\'');
    size_t padding = conversion->width > (int)length ? (size_t)conversion->width - length : 0;
    bool pads_after = strchr(conversion->flags, '-');
    printing->out += fitting(printing, (pads_after ? 0 : padding) + (letter == 'Q'));
    size_t shown = fitting(printing, length + quotes);
    if (quotes && letter != 'z')
        dbt_mark_escaped(printing->out, shown, text, limit);
    else
        dbt_copy(printing->out, text, shown);
    printing->out += fitting(printing, shown + (pads_after ? padding : 0) + (letter == 'Q'));
}

static void print(Printing *printing, const char *format)
{
    while (*format && printing->out < printing->out_end) {
        if (*format != '%' || format[1] == '%') {
            dbt_copy(printing->out++, format, 1);
            format += *format == '%' ? 2 : 1;
            continue;
        }
        format++;
        Conversion conversion = read_conversion(printing, &format);
        TraceValue value = next_argument(printing);
        if (!conversion.letter || !value.width)
            return;
        if (strchr("diuxXofeEgG", conversion.letter))
            print_number(printing, &conversion, value);
        else if (strchr(printing->is_sqlite ? "sqQw" : "s", conversion.letter) &&
                 value.width == TRACE_POINTER && !conversion.is_long)
            print_string(printing, &conversion, value.text);
        else if (conversion.letter == 'c')
            dbassay_trace_store(printing->out++, 1,
                                dbassay_trace_cast(TRACE_CAST, 8, value.node, (int8_t)value.bits));
        else
            return;
    }
}

/* The arguments behind a va_list are taken to be the extra ones of the innermost call that has any. */
static const TraceFrame *variadic_frame(const TraceFrame *frame)
{
    while (frame && !(frame->is_called_by_outer && frame->outer->count > frame->parameters))
        frame = frame->outer;
    return frame;
}

static Node printed(const TraceFrame *call, TraceValue result, int how)
{
    const TraceValue *arguments = call->arguments, *format = &arguments[how & FORMAT_INDEX];
    const char *out = how & TO_RESULT    ? result.text
                      : how & TO_POINTER ? (result.bits < 0 ? NULL : *(char **)arguments[0].pointer)
                                         : arguments[(how & TO_SECOND) != 0].text;
    if (!out || (how & SIZED && arguments[!(how & TO_SECOND)].bits <= 0))
        return 0;
    Printing printing = {format + 1, arguments + call->count, out, out + strlen(out), how & SQLITE};
    dbt_forget(out, strlen(out) + 1);
    const TraceFrame *variadic = how & IN_LIST ? variadic_frame(call) : NULL;
    /* A list is followed only if that call's own format is in use, so that its pointers are strings. */
    if (variadic && variadic->parameters &&
        variadic->outer->arguments[variadic->parameters - 1].text == format->text) {
        printing.next = variadic->outer->arguments + variadic->parameters;
        printing.end = variadic->outer->arguments + variadic->outer->count;
    } else if (how & IN_LIST) {
        printing.end = printing.next;
    }
    print(&printing, format->text);
    return 0;
}

/* For va_arg, which reads the arguments from where the calling convention left them. */
static Node list_started(const TraceFrame *call, TraceValue result, int how)
{
    (void)result, (void)how;
#ifdef __x86_64__
    enum { WHOLE_END = 48, REAL_END = 176 };
    struct {
        unsigned whole, real;
        char *stack, *registers;
    } list;
    memcpy(&list, call->arguments[0].pointer, sizeof list);
    for (uint32_t i = call->parameters; call->is_called_by_outer && i < call->outer->count; i++) {
        TraceValue value = call->outer->arguments[i];
        if (!value.width)
            break;
        unsigned *offset = value.width == TRACE_REAL ? &list.real : &list.whole;
        bool in_register = *offset < (value.width == TRACE_REAL ? REAL_END : WHOLE_END);
        dbassay_trace_store(in_register ? list.registers + *offset : list.stack, value.width == 32 ? 4 : 8,
                            value.node);
        *offset += value.width == TRACE_REAL ? 16 : 8;
        list.stack += in_register ? 0 : 8;
    }
#else
    (void)call;
#endif
    return 0;
}

/* Marks what one conversion stored. `spec` runs from after its width to its end. */
static void mark_scanned(const TraceFrame *call, const char *spec, const char *text, size_t length,
                         void *target)
{
    size_t longs = strspn(spec, "ljzt"), shorts = strspn(spec, "h");
    char letter = spec[longs + shorts];
    if (letter == 's' || letter == '[' || letter == 'c') {
        dbt_copy(target, text, length);
    } else if (strchr("feEgG", letter)) {
        TraceValue value = {.real = longs ? *(double *)target : *(float *)target, .width = TRACE_REAL};
        dbassay_trace_store(target, longs ? 8 : 4, dbt_number(call, text, length, 10, value));
    } else if (strchr("diuxX", letter)) {
        int64_t bits = longs        ? *(int64_t *)target
                       : shorts > 1 ? *(int8_t *)target
                       : shorts     ? *(int16_t *)target
                                    : *(int *)target;
        TraceValue value = {.bits = bits, .width = longs ? 64 : 32 >> shorts};
        dbassay_trace_store(target, value.width / 8,
                            dbt_number(call, text, length, strchr("xX", letter) ? 16 : 10, value));
    }
}

const char *dbt_scanned(const TraceFrame *call, const char *text, uint32_t first, int64_t count)
{
    const char *format = call->arguments[first].text;
    for (uint32_t next = first + 1; count > 0 && next < call->count && *format;) {
        const char *percent = strchr(format, '%');
        if (!percent)
            break;
        bool is_stored = percent[1] != '*';
        const char *width = percent + 1 + !is_stored, *spec = width + strspn(width, "0123456789");
        const char *letter = spec + strspn(spec, "hljzt");
        const char *last =
            *letter == '[' && letter[1] && letter[2] ? strchr(letter + 2 + (letter[1] == '^'), ']') : letter;
        char probe[4 * SPEC_ROOM];
        int start = -1, end = -1;
        if (!last || !*last || !strchr("diuxXfeEgGsc[", *letter) || last - format > SPEC_ROOM)
            break;
        snprintf(probe, sizeof probe, "%.*s%s%%n%%*%.*s%%n", (int)(percent - format), format,
                 strchr("c[", *letter) ? "" : " ", (int)(last + 1 - width), width);
        if (sscanf(text, probe, &start, &end) < 0 || end < 0)
            break;
        if (is_stored)
            mark_scanned(call, spec, text + start, (size_t)(end - start), call->arguments[next++].pointer);
        count -= is_stored;
        text += end;
        format = last + 1;
    }
    return text;
}

static Node scanned(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    Node text = dbt_text(call->arguments[0].text, TRACE_TO_END);
    const char *format = call->arguments[1].text;
    if (text)
        dbt_add_bytes((TraceRecord){TRACE_PATTERN, .a = text, .site = call->site}, format, strlen(format));
    dbt_scanned(call, call->arguments[0].text, 1, text ? result.bits : 0);
    return 0;
}

const TraceModel dbt_format_models[] = {
    {"sprintf ", printed, .how = 1},
    {"vsprintf ", printed, .how = 1 | IN_LIST},
    {"snprintf g_snprintf ", printed, .how = 2 | SIZED},
    {"vsnprintf ", printed, .how = 2 | SIZED | IN_LIST},
    {"asprintf ", printed, .how = 1 | TO_POINTER},
    {"vasprintf ", printed, .how = 1 | TO_POINTER | IN_LIST},
    {"g_strdup_printf ", printed, .how = TO_RESULT},
    {"sqlite3_mprintf ", printed, .how = SQLITE | TO_RESULT},
    {"sqlite3_vmprintf ", printed, .how = SQLITE | TO_RESULT | IN_LIST},
    {"sqlite3_snprintf ", printed, .how = 2 | SQLITE | TO_SECOND | SIZED},
    {"sqlite3_vsnprintf ", printed, .how = 2 | SQLITE | TO_SECOND | SIZED | IN_LIST},
    {"va_start ", .after = list_started},
    {"sscanf ", scanned, .strings = 1},
    {0},
};
