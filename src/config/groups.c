#include "config/groups.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LARGEST_FILE = 64 << 20 };

/* Lets three groups have 33% each. */
static const double SHARE_TOLERANCE = 0.0101;

typedef enum { CHOICE_NAME, CHOICE_PROB, NULL_PROB } Directive;
static const char *const directives[] = {"choice_name", "choice_prob", "null_prob", NULL};

typedef struct {
    DataGroups *groups;
    DataGroup *open; /* NULL after a line of dashes */
    bool named;
    Arena *arena;
} Reader;

bool data_share_parse(const char *text, double whole, double *share)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    *share = number / (*end == '%' ? 100 : whole);
    return end[*end == '%'] == '\0' && *share >= 0 && *share <= 1;
}

DataGroups *data_groups_new(const char *origin, Arena *arena)
{
    DataGroups *groups = arena_new(arena, DataGroups, 1);
    *groups = (DataGroups){arena_strdup(arena, origin), arena_list(arena), -1};
    return groups;
}

DataGroup *data_groups_add(DataGroups *groups, const char *name, Arena *arena)
{
    DataGroup *group = arena_new(arena, DataGroup, 1);
    *group = (DataGroup){arena_strdup(arena, name), -1, arena_list(arena)};
    g_ptr_array_add(groups->groups, group);
    return group;
}

bool data_groups_finish(DataGroups *groups, GError **error)
{
    if (groups->groups->len == 0)
        return error_set(error, ERROR_INPUT, "%s: there are no values; list at least one", groups->origin);
    double given = 0;
    size_t unshared = 0;
    for (guint i = 0; i < groups->groups->len; i++) {
        const DataGroup *group = groups->groups->pdata[i];
        if (group->values->len == 0)
            return error_set(error, ERROR_INPUT, "%s: the group \"%s\" has no values; list at least one",
                             groups->origin, group->name);
        unshared += group->share < 0;
        given += MAX(group->share, 0);
    }
    if (given > 1 + SHARE_TOLERANCE || (unshared == 0 && given < 1 - SHARE_TOLERANCE))
        return error_set(error, ERROR_INPUT, "%s: the groups' shares add up to %g%%; make that 100%%",
                         groups->origin, 100 * given);
    double total = unshared ? fmax(given, 1) : given;
    for (guint i = 0; i < groups->groups->len; i++) {
        DataGroup *group = groups->groups->pdata[i];
        group->share = (group->share < 0 ? (total - given) / (double)unshared : group->share) / total;
    }
    return true;
}

static DataGroup *open_group(Reader *reader)
{
    if (!reader->open) {
        g_autofree char *name = g_strdup_printf("group %u", reader->groups->groups->len + 1);
        reader->open = data_groups_add(reader->groups, name, reader->arena);
        reader->named = false;
    }
    return reader->open;
}

static void name_group(Reader *reader, const char *name)
{
    GPtrArray *values = reader->open ? reader->open->values : NULL;
    /* A file may open with a caption, such as "city:". */
    if (values && !reader->named && reader->groups->groups->len == 1 && values->len == 1 &&
        g_str_has_suffix(values->pdata[0], ":"))
        g_ptr_array_set_size(values, 0);
    if (values && (reader->named || values->len > 0))
        reader->open = NULL;
    open_group(reader)->name = arena_strdup(reader->arena, name);
    reader->named = true;
}

static bool read_directive(Reader *reader, char *line, GError **error)
{
    size_t length = strcspn(line, ":= \t");
    char *argument = line + length + strspn(line + length, ":= \t");
    g_autofree char *word = g_strdelimit(g_ascii_strdown(line, (gssize)length), "-", '_');
    if (g_str_equal(word, directives[CHOICE_NAME])) {
        name_group(reader, argument);
        return true;
    }
    if (!g_strv_contains(directives, word)) {
        const char *nearest = text_nearest(word, directives);
        return error_set(error, ERROR_INPUT, "--%s is unknown; write --%s", word,
                         nearest ? nearest : "choice_name, --choice_prob or --null_prob");
    }
    double *share =
        g_str_equal(word, directives[NULL_PROB]) ? &reader->groups->null_rate : &open_group(reader)->share;
    double earlier = *share;
    if (!data_share_parse(argument, 100, share))
        return error_set(error, ERROR_INPUT, "--%s takes a percentage from 0 to 100, not \"%s\"", word,
                         argument);
    if (earlier >= 0 && earlier != *share)
        return error_set(error, ERROR_INPUT, "--%s was already given as %g; keep one of the two", word,
                         100 * earlier);
    return true;
}

static bool read_line(Reader *reader, char *line, GError **error)
{
    size_t dashes = strspn(line, "-");
    if (dashes < 2) {
        if (*line)
            g_ptr_array_add(open_group(reader)->values, arena_strdup(reader->arena, line));
        return true;
    }
    char *rest = g_strchug(line + dashes);
    /* The dashes between groups may run into the next directive. */
    if (!*rest || dashes > 2)
        reader->open = NULL;
    return !*rest || read_directive(reader, rest, error);
}

DataGroups *data_groups_parse(const char *text, const char *origin, Arena *arena, GError **error)
{
    Reader reader = {.groups = data_groups_new(origin, arena), .arena = arena};
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_strndup(text, length);
        if (!read_line(&reader, g_strstrip(line), error)) {
            g_prefix_error(error, "%s:%zu: ", origin, number);
            return NULL;
        }
        text += length + (text[length] != '\0');
    }
    return data_groups_finish(reader.groups, error) ? reader.groups : NULL;
}

DataGroups *data_groups_read(const char *path, Arena *arena, GError **error)
{
    g_autofree char *text = text_read_file(path, LARGEST_FILE, error);
    return text ? data_groups_parse(text, path, arena, error) : NULL;
}
