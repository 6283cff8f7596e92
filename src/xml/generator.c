#include "xml/generator.h"

#include "base/random.h"
#include "xml/writer.h"

enum { ATTEMPTS = 60, RANDOM_SHARE = 4, MOST_STALLS = 40, ALWAYS_CHECKED = 8 };

struct XmlGenerator {
    const XmlSpec *spec;
    const XmlParticle *root;
    XmlValues *values;
    Goals goals, sizes;
    XmlDraw draw;
    Arena arena, scratch;
    size_t count;
    int size;
    int budget;       /* of a steered message; it shrinks after an invalid one, to single out the cause */
    int stalls;       /* steered messages in a row that met no goal */
    bool has_rules;   /* more than IDs, which the writer sees to */
    bool lacked_keys; /* repair took something out of the last message */
    bool distrusted;  /* libxml2 has refused a message, so it is asked about every one */
    GHashTable *particles; /* by element, for parts */
};

XmlGenerator *xml_generator_new(const XmlSpec *spec, XmlElement *root, int size, uint64_t seed,
                                XmlValues *values)
{
    XmlGrammar *grammar = spec->grammar;
    XmlGenerator *generator = g_new(XmlGenerator, 1);
    *generator = (XmlGenerator){spec, .values = values, .size = size, .budget = size};
    generator->draw = (XmlDraw){random_stream(seed, "messages"), 0, &generator->scratch};
    generator->root = xml_grammar_start(grammar, root);
    generator->goals = goals_new(grammar, generator->root, &generator->arena);
    FOR_EACH(const XmlRule, rule, spec->rules)
        generator->has_rules |= !rule->selection.builtin;
    return generator;
}

void xml_generator_free(XmlGenerator *generator)
{
    if (!generator)
        return;
    arena_clear(&generator->scratch);
    arena_clear(&generator->arena);
    g_free(generator);
}

static XmlStyle choose_style(XmlGenerator *generator, int attempt)
{
    uint64_t bits = random_next(&generator->draw.state);
    XmlStyle style = {.wants_ids = attempt > 0};
    if (attempt < ATTEMPTS / 2 && generator->stalls < MOST_STALLS && !goals_chart(&generator->goals))
        generator->stalls = MOST_STALLS;
    style.steered = attempt < ATTEMPTS / 2 && generator->stalls < MOST_STALLS;
    style.wanders = generator->stalls > 0 || attempt > 0;
    style.wants_ids |= style.steered && generator->stalls % 2;
    style.wants_keys = style.steered && generator->lacked_keys;
    style.budget = style.steered ? generator->budget : generator->size / RANDOM_SHARE;
    style.richness = style.steered && !style.wanders ? 0 : 0.1 + 0.7 * random_unit(bits);
    return style;
}

/* Points each element's `psvi` at its flag, in document order, and returns the next flag. */
static bool *attach_flags(xmlNode *node, bool *flag)
{
    node->psvi = flag++;
    XML_EACH(child, node)
        flag = attach_flags(child, flag);
    return flag;
}

static void raise_flags(xmlNode *node)
{
    *(bool *)g_steal_pointer(&node->psvi) = true;
    XML_EACH(child, node)
        raise_flags(child);
}

static XmlRepair repair(XmlGenerator *generator, xmlDoc *doc)
{
    size_t count = generator->goals.position;
    bool *kept = arena_new(&generator->scratch, bool, count + 2);
    kept[0] = kept[count + 1] = true;
    attach_flags(xmlDocGetRootElement(doc), kept + 1);
    XmlRepair done = xml_repair(generator->spec, doc, generator->values, &generator->draw);
    generator->lacked_keys = done.removed;
    raise_flags(xmlDocGetRootElement(doc));
    goals_retract(&generator->goals, kept);
    return done;
}

/* Why the message is invalid even after repair, or NULL. One that shows nothing new is trusted, unless the
 * schema has keys: only libxml2 knows all the ways in which those can clash. */
static const char *finish(XmlGenerator *generator, GString *out)
{
    XmlGrammar *grammar = generator->spec->grammar;
    bool is_trusted = !generator->goals.journal->len && !generator->distrusted &&
                      generator->count >= ALWAYS_CHECKED && !grammar->keys->len;
    if (is_trusted && !generator->has_rules)
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(xmlDoc) doc = xml_parse(out->str, out->len, "message", &failure);
    if (!doc)
        return arena_strdup(&generator->scratch, failure->message);
    XmlRepair done = generator->has_rules ? repair(generator, doc) : (XmlRepair){0};
    if (done.changed)
        g_string_assign(out, xml_format(doc, &generator->scratch));
    if (done.obeys && ((is_trusted && !done.removed) || !*xml_validate(grammar, doc)->first))
        return NULL;
    const char *why = xml_check(generator->spec, grammar, doc, &generator->scratch);
    generator->distrusted |= why != NULL;
    return why;
}

bool xml_generate(XmlGenerator *generator, GString *out, GError **error)
{
    Goals *goals = &generator->goals;
    const char *why = "it must hold itself, or something abstract, undeclared or without a valid value";
    for (int attempt = 0; attempt < ATTEMPTS && goals_cost(goals, generator->root) < IMPOSSIBLE; attempt++) {
        arena_reset(&generator->scratch);
        XmlStyle style = choose_style(generator, attempt);
        g_string_assign(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        generator->draw.row_bits = random_next(&generator->draw.state);
        bool written = xml_write(generator->root, style, goals, generator->values, &generator->draw, out);
        g_string_append_c(out, '\n');
        why = written ? finish(generator, out) : "a value, or an ID to refer to, was not found";
        bool is_new = goals->journal->len > 0;
        goals_settle(goals, !why);
        if (style.steered)
            generator->budget = why ? generator->budget / 2 + 1 : MIN(generator->budget * 2, generator->size);
        if (!why) {
            generator->stalls = is_new ? 0 : MIN(generator->stalls + 1, MOST_STALLS);
            generator->count++;
            return true;
        }
    }
    return error_set(error, ERROR_INPUT, "no valid <%s> can be made: %s", generator->root->element->name,
                     why);
}

void xml_generator_coverage(const XmlGenerator *generator, size_t *shown, size_t *total)
{
    *total = generator->goals.total;
    *shown = *total - goals_left(&generator->goals);
}

xmlNode *xml_generate_part(XmlGenerator *generator, const XmlElement *element, xmlDoc *doc)
{
    const XmlGrammar *grammar = generator->spec->grammar;
    if (!generator->particles) {
        generator->sizes = goals_new(grammar, NULL, &generator->arena);
        generator->particles =
            arena_own(&generator->arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
        FOR_EACH(XmlParticle, particle, grammar->particles)
            if (particle->element)
                g_hash_table_insert(generator->particles, particle->element, particle);
    }
    XmlParticle part = *(XmlParticle *)g_hash_table_lookup(generator->particles, element);
    part.min = part.max = 1;
    arena_reset(&generator->scratch);
    g_autoptr(GString) text = g_string_new(NULL);
    if (goals_cost(&generator->sizes, &part) == IMPOSSIBLE ||
        !xml_write(&part, (XmlStyle){0}, &generator->sizes, generator->values, &generator->draw, text))
        return NULL;
    g_autoptr(xmlDoc) own = xml_parse(text->str, text->len, "part", NULL);
    return own ? xmlDocCopyNode(xmlDocGetRootElement(own), doc, 1) : NULL;
}
