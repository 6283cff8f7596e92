#include "xml/record.h"

#include "base/random.h"
#include "xml/outline.h"

enum { MOST_EXPECTED_TEXTS = 8, SHORTEST_EXPECTED_TEXT = 2 };

static const char *key_for(const char *kind, const char *subject, Arena *arena)
{
    return arena_printf(arena, "%s:%016" G_GINT64_MODIFIER "x", kind,
                        random_hash(0, subject, strlen(subject)));
}

typedef struct {
    Store *store;
    uint32_t test;
    const char *subject, *identity; /* the message or the mutant: for people, and without its drawn values */
    const char *file;
    Arena arena;
} Entry;

static void add_finding(Entry *entry, const char *kind, const char *identity, const char *what,
                        const char *detail)
{
    store_add_finding(entry->store,
                      &(StoreFinding){.key = key_for(kind, identity, &entry->arena),
                                      .kind = kind,
                                      .message = arena_printf(&entry->arena, "%s: %s", what, entry->subject),
                                      .detail = detail,
                                      .file = entry->file,
                                      .test = entry->test});
}

static void add_troubles(Entry *entry, const XmlExchange *exchange, const char *flaw, bool refused)
{
    static const char *const troubles[][2] = {[TROUBLE_CRASH] = {"xml-crash", "crash"},
                                              [TROUBLE_SERVER_ERROR] = {"xml-server-error", "server error"},
                                              [TROUBLE_TIME_OUT] = {"xml-time-out", "time-out"}};
    if (exchange->trouble)
        add_finding(entry, troubles[exchange->trouble][0], entry->identity, troubles[exchange->trouble][1],
                    xml_exchange_show(exchange, &entry->arena));
    if (refused && exchange->changes)
        add_finding(entry, "xml-refused-write", entry->identity, "refused, but changed the database",
                    exchange->changes);
    /* One flaw is one finding, whichever messages bring it out and whatever values it quotes. */
    g_autoptr(GRegex) values = flaw ? g_regex_new("\\d+|(?<!Element |attribute )'[^' ]*'", 0, 0, NULL) : NULL;
    g_autofree char *cause = flaw ? g_regex_replace_literal(values, flaw, -1, 0, "", 0, NULL) : NULL;
    if (flaw)
        add_finding(entry, "xml-invalid-response", cause ? cause : flaw, "invalid response", flaw);
}

void xml_record_trouble(Store *store, const char *name, const XmlTrial *trial)
{
    Entry entry = {store, 0, name, name, .file = NULL};
    add_troubles(&entry, trial->first, trial->flaw, trial->refused_at_once);
    arena_clear(&entry.arena);
}

void xml_record(Store *store, const char *name, const XmlTrial *trial, const char *const *files)
{
    StoreTest test = {.name = name, .outcome = OUTCOME_PASSED, .cost = trial->first->seconds};
    Entry entry = {store, store_add_test(store, &test), name, name, .file = NULL};
    Arena *arena = &entry.arena;
    add_troubles(&entry, trial->first, trial->flaw, false);
    if (trial->after)
        add_finding(&entry, "xml-refused-later", name,
                    "refused after its mutants, so their kills are in doubt",
                    xml_exchange_show(trial->after, arena));
    const char *previous = "";
    int variant = 0;
    FOR_EACH(const XmlVerdict, verdict, trial->verdicts) {
        const XmlMutant *mutant = verdict->mutant;
        variant = g_str_equal(previous, mutant->constraint) ? variant + 1 : 0;
        previous = mutant->constraint;
        entry.file = files ? files[verdict_at] : name;
        entry.subject = arena_printf(arena, "%s: %s", mutant->constraint, mutant->change);
        entry.identity = arena_printf(arena, "%s %s %d", name, mutant->constraint, variant);
        uint32_t id =
            store_add_requirement(store, &(StoreRequirement){.key = key_for("xml", entry.identity, arena),
                                                             .kind = "xml",
                                                             .description = entry.subject,
                                                             .file = entry.file});
        if (verdict->killed)
            store_add_coverage(store, entry.test, &id, 1);
        add_troubles(&entry, verdict->exchange, verdict->flaw, verdict->killed);
    }
    arena_clear(arena);
}

static Case *case_new(const char *name, const XmlExchange *exchange, GPtrArray *command, bool is_http,
                      Arena *arena)
{
    Case *test = arena_new(arena, Case, 1);
    *test = (Case){.name = name,
                   .command = command,
                   .input = arena_own(arena, xml_patch_text(&exchange->request), g_free)};
    test->expect.exit = is_http ? 0 : exchange->status;
    test->expect.out.contains = arena_list(arena);
    if (is_http)
        g_ptr_array_add(test->expect.out.contains, arena_printf(arena, "HTTP %d", exchange->status));
    return test;
}

void xml_add_cases(GPtrArray *cases, const char *name, const XmlTrial *trial, GPtrArray *command,
                   bool is_http, Arena *arena)
{
    guint start = cases->len;
    FOR_EACH(const XmlVerdict, verdict, trial->verdicts) {
        const XmlExchange *exchange = verdict->exchange;
        const char *word = exchange->status == trial->first->status
                               ? outline_telling_word(exchange->body, trial->first->body, arena)
                               : NULL;
        if (!verdict->killed || exchange->trouble || exchange->changes ||
            (!word && exchange->status == trial->first->status))
            continue;
        const char *title =
            arena_printf(arena, "%s, mutant %u, %s", name, verdict_at + 1, verdict->mutant->constraint);
        Case *test = case_new(title, exchange, command, is_http, arena);
        test->comment = arena_strdup(arena, verdict->mutant->change);
        if (word)
            g_ptr_array_add(test->expect.out.contains, (void *)word);
        g_ptr_array_add(cases, test);
    }
    if (cases->len == start)
        return;
    Case *original =
        case_new(arena_printf(arena, "%s is accepted", name), trial->first, command, is_http, arena);
    GPtrArray *texts = original->expect.out.contains;
    original->expect.any_changes = true;
    g_auto(GStrv) lines = g_strsplit_set(trial->outline, OUTLINE_GAPS "\n", -1);
    for (char **line = lines; *line && texts->len < MOST_EXPECTED_TEXTS; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_EXPECTED_TEXT && strstr(trial->first->body, *line) &&
            !g_str_has_prefix(*line, "<?xml"))
            g_ptr_array_add(texts, arena_strdup(arena, *line));
    g_ptr_array_insert(cases, (gint)start, original);
}
