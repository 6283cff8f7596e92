/* No edit is trusted: the new text is read back, and must differ from the old in those expectations alone. */
#include "cases/accept.h"

#include "base/text.h"
#include "cases/edit.h"
#include "cases/tree.h"

typedef struct {
    CaseAcceptance *acceptance;
    guint index; /* among the file's cases */
    const YamlNode *expect;
} Change;

typedef struct {
    const char *text, *path;
    GPtrArray *cases;
} File;

static unsigned parts_to_write(const CaseAcceptance *acceptance, const Case *test)
{
    unsigned parts = acceptance->unmet & ~(unsigned)CASE_CONDITIONS;
    if (yaml_get(test->node, "expect"))
        return parts;
    /* An empty stderr is not worth a line. */
    const CaseExpect *seen = acceptance->seen;
    unsigned offered =
        test->sql ? CASE_ROWS : CASE_STDOUT | (seen->err.equals && *seen->err.equals ? CASE_STDERR : 0);
    return parts | (offered & tree_telling_parts(seen) & ~tree_telling_parts(&test->expect));
}

/* The case's own `expect`, with the new parts in it. */
static const YamlNode *new_expect(const Case *test, const CaseExpect *seen, unsigned parts, Arena *arena)
{
    const YamlNode *old = yaml_get(test->node, "expect");
    const YamlNode *fresh = tree_of_expect(seen, parts, test->params, arena);
    YamlNode *merged = tree_new(YAML_MAP, false, arena);
    for (size_t i = 0; old && i < old->count; i++)
        if (!yaml_get(fresh, old->keys[i]->text))
            tree_add(merged, old->keys[i]->text, old->items[i], arena);
    for (size_t i = 0; i < fresh->count; i++)
        tree_add(merged, fresh->keys[i]->text, fresh->items[i], arena);
    return merged;
}

static bool mean_the_same(Case a, Case b, bool but_for_expect)
{
    if (but_for_expect)
        a.expect = b.expect;
    g_autofree char *first = cases_format(&(GPtrArray){(void *[]){&a}, 1});
    g_autofree char *second = cases_format(&(GPtrArray){(void *[]){&b}, 1});
    return g_str_equal(first, second);
}

/* `changes` are in the order of the file. */
static bool reads_back(const File *file, const char *text, const Change *changes, size_t count)
{
    g_auto(Arena) arena = {0};
    GPtrArray *cases = arena_list(&arena);
    if (!cases_parse(text, file->path, cases, &arena, NULL) || cases->len != file->cases->len)
        return false;
    const Change *change = changes;
    for (guint i = 0; i < cases->len; i++) {
        const Case *old = file->cases->pdata[i], *test = cases->pdata[i];
        const YamlNode *expect = yaml_get(test->node, "expect");
        bool changed = change < changes + count && change->index == i;
        if (!mean_the_same(*old, *test, changed) ||
            (changed && !(expect && yaml_same(expect, change->expect))))
            return false;
        change += changed;
    }
    return true;
}

static char *try_changes(const File *file, const Change *changes, size_t count)
{
    for (int literal = 1; literal >= 0; literal--) {
        g_auto(Arena) arena = {0};
        YamlEditor *editor = yaml_editor_new(file->text, literal, &arena);
        for (const Change *change = changes; change < changes + count; change++) {
            const YamlNode *node = ((const Case *)file->cases->pdata[change->index])->node;
            if (node->kind == YAML_MAP && !node->alias)
                yaml_editor_set(editor, node, "expect", change->expect);
        }
        g_autofree char *text = yaml_editor_finish(editor);
        if (reads_back(file, text, changes, count))
            return g_steal_pointer(&text);
    }
    return NULL;
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

/* Leaves out, by halving, the changes that cannot be made. Returns how many are left. */
static size_t keep_possible(const File *file, Change *changes, size_t count)
{
    g_autofree char *text = count ? try_changes(file, changes, count) : NULL;
    if (text || count == 0)
        return count;
    if (count == 1) {
        changes->acceptance->refusal =
            "that would change other cases through an anchor, or pass the limit of a file's size";
        return 0;
    }
    size_t half = count / 2, left = keep_possible(file, changes, half);
    size_t right = keep_possible(file, changes + half, count - half);
    memmove(changes + left, changes + half, right * sizeof *changes);
    return left + right;
}

char *cases_accept_text(const char *text, const char *path, GPtrArray *acceptances, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? "\xef\xbb\xbf" : "";
    File file = {text + strlen(mark), path, arena_list(&arena)};
    if (!cases_parse(file.text, path, file.cases, &arena, error))
        return NULL;
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < file.cases->len; i++)
        g_hash_table_insert(places, (void *)((Case *)file.cases->pdata[i])->name, &file.cases->pdata[i]);
    Change *changes = arena_new(&arena, Change, acceptances->len + 1);
    size_t count = 0;
    FOR_EACH(CaseAcceptance, acceptance, acceptances) {
        void **place = g_hash_table_lookup(places, acceptance->test->name);
        unsigned parts = parts_to_write(acceptance, acceptance->test);
        if (parts && !(place && mean_the_same(*acceptance->test, *(Case *)*place, false)))
            acceptance->refusal = "it was edited while it ran; run it again";
        else if (parts)
            changes[count++] = (Change){acceptance, (guint)(place - file.cases->pdata),
                                        new_expect(*place, acceptance->seen, parts, &arena)};
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    g_autofree char *edited = try_changes(&file, changes, count);
    if (!edited) {
        count = keep_possible(&file, changes, count);
        edited = try_changes(&file, changes, count);
    }
    if (!edited) {
        error_set(error, ERROR_INPUT,
                  "%s: these cases cannot be changed together; accept fewer, with --filter", path);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        changes[i].acceptance->written = true;
    return g_strconcat(mark, edited, NULL);
}

bool cases_accept(const char *path, GPtrArray *acceptances, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return error_set(error, ERROR_INPUT, "%s: --accept needs a file that it can read and write", path);
    g_autofree char *edited = cases_accept_text(text, path, acceptances, error);
    return edited && (g_str_equal(edited, text) || text_write_file(path, edited, error));
}
