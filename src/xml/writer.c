#include "xml/writer.h"

#include "base/buffer.h"
#include "base/random.h"

#include <string.h>

enum { DEEPEST_STEERED = 100, DEEPEST_RANDOM = 12, KEY_DEPTH = 2, MOST_EXTRA = 24, ID_TRIES = 20 };

typedef struct {
    XmlStyle style;
    Goals *goals;
    XmlValues *values;
    XmlDraw *draw;
    GString *out;
    const XmlSpace *usual; /* the default namespace, or NULL */
    bool *uses;            /* for each namespace, whether its prefix was written */
    const XmlElement *parent;
    int depth;
    unsigned visit;
    GPtrArray *ids;
    const char *owed; /* an ID that is referred to, and that no element has yet */
    bool failed;
} Writer;

static void write_particle(Writer *writer, const XmlParticle *particle);

static uint64_t pick(Writer *writer, uint64_t bound)
{
    return random_below(random_next(&writer->draw->state), bound);
}

static void put(Writer *writer, const char *text)
{
    size_t length = strlen(text);
    buffer_commit(writer->out, mempcpy(buffer_reserve(writer->out, length), text, length));
}

static void put_name(Writer *writer, const XmlSpace *space, const char *name, bool always_prefixed)
{
    if (space && (always_prefixed || space != writer->usual)) {
        writer->uses[space->index] = true;
        put(writer, space->prefix);
        put(writer, ":");
    }
    put(writer, name);
}

static void put_line(Writer *writer)
{
    size_t width = 2 * (size_t)writer->depth;
    char *at = buffer_reserve(writer->out, width + 1);
    *at++ = '\n';
    buffer_commit(writer->out, (char *)memset(at, ' ', width) + width);
}

static Goal *goal_of(const Writer *writer, const XmlParticle *particle)
{
    return &writer->goals->of[particle->index];
}

static bool is_reference(const XmlSimple *type)
{
    return type && xml_simple_is(type->item ? type->item : type, "IDREF");
}

static const char *new_id(Writer *writer, const XmlSimple *type, const char *name)
{
    if (writer->owed && !xml_simple_faults(type, writer->owed))
        return g_steal_pointer(&writer->owed);
    for (int i = 0; i < ID_TRIES; i++) {
        const char *id = xml_value(writer->values, type, name, writer->draw);
        if (id && !g_ptr_array_find_with_equal_func(writer->ids, id, g_str_equal, NULL)) {
            g_ptr_array_add(writer->ids, (void *)id);
            return id;
        }
    }
    return NULL;
}

/* The type of some ID that may follow, whose facets an early reference must meet. */
static const XmlSimple *some_id_type(Writer *writer, const XmlSimple *reference)
{
    const XmlSimple *found = reference;
    uint64_t count = 0;
    FOR_EACH(const XmlParticle, particle, writer->goals->reached)
        if (!reference->patterns && xml_simple_is(particle->simple, "ID") && pick(writer, ++count) == 0)
            found = particle->simple;
    return found;
}

static const char *value_for(Writer *writer, const XmlElement *element)
{
    const XmlSimple *type = element->type->simple;
    if (xml_simple_is(type, "ID"))
        return new_id(writer, type, element->name);
    if (is_reference(type) && !writer->ids->len)
        writer->owed = new_id(writer, some_id_type(writer, type->item ? type->item : type), element->name);
    if (is_reference(type)) {
        const char *id = writer->ids->len ? writer->ids->pdata[pick(writer, writer->ids->len)] : NULL;
        return id && !xml_simple_faults(type, id) ? id : NULL;
    }
    const char *text = goals_next_value(writer->goals, element->type->content);
    text = text ? text : xml_value(writer->values, type, element->name, writer->draw);
    if (!text && !goal_of(writer, element->type->content)->has_none) {
        goal_of(writer, element->type->content)->has_none = true;
        goals_measure(writer->goals);
    }
    return text;
}

static void put_value(Writer *writer, const XmlElement *element)
{
    const char *text = element->fixed ? element->fixed : value_for(writer, element);
    writer->failed |= !text;
    if (!text)
        return;
    xml_append_escaped(writer->out, text, strlen(text));
    if (strchr(text, ':') && xml_simple_is(element->type->simple, "QName"))
        FOR_EACH(const XmlSpace, space, writer->goals->grammar->spaces)
            writer->uses[space_at] |= g_str_has_prefix(text, space->prefix);
}

static void write_content(Writer *writer, const XmlElement *element)
{
    static const XmlBuiltin string = {.name = "string", .kind = SQL_TYPE_TEXT};
    static const XmlSimple prose = {.builtin = &string};
    const XmlType *type = element->type;
    if (type->simple || element->fixed) {
        put_value(writer, element);
        return;
    }
    const char *text = type->mixed ? xml_value(writer->values, &prose, "title", writer->draw) : NULL;
    if (text)
        xml_append_escaped(writer->out, text, strlen(text));
    if (!type->content)
        return;
    const XmlElement *outer = writer->parent;
    uint64_t outer_bits = writer->draw->row_bits;
    size_t start = writer->out->len;
    writer->draw->row_bits = random_next(&writer->draw->state);
    writer->parent = element;
    writer->depth++;
    write_particle(writer, type->content);
    writer->depth--;
    writer->parent = outer;
    writer->draw->row_bits = outer_bits;
    if (writer->out->len > start)
        put_line(writer);
}

static void write_element(Writer *writer, const XmlElement *element)
{
    writer->style.budget--;
    if (element->is_attribute) {
        put(writer, " ");
        put_name(writer, element->space, element->name, true);
        put(writer, "=\"");
        put_value(writer, element);
        put(writer, "\"");
        return;
    }
    writer->goals->position++;
    if (writer->depth)
        put_line(writer);
    put(writer, "<");
    put_name(writer, element->space, element->name, false);
    if (element->names_type || element->is_nil) {
        put(writer, " ");
        put_name(writer, writer->goals->grammar->spaces->pdata[1], element->is_nil ? "nil=\"" : "type=\"",
                 true);
        put_name(writer, element->is_nil ? NULL : element->type->space,
                 element->is_nil ? "true" : element->type->name, false);
        put(writer, "\"");
    }
    FOR_EACH(const XmlParticle, attribute, element->type->attributes)
        write_particle(writer, attribute);
    put(writer, ">");
    size_t start = writer->out->len;
    if (!element->is_nil)
        write_content(writer, element);
    if (writer->out->len == start) {
        g_string_truncate(writer->out, start - 1);
        put(writer, "/>");
        return;
    }
    put(writer, "</");
    put_name(writer, element->space, element->name, false);
    put(writer, ">");
}

static bool steers(const Writer *writer)
{
    return writer->style.steered && writer->style.budget > 0 && writer->depth < DEEPEST_STEERED;
}

static bool roams(const Writer *writer)
{
    return writer->style.richness > 0 && writer->style.budget > 0 && writer->depth < DEEPEST_RANDOM;
}

/* The steps to an open goal by way of this particle, or FAR. */
static int distance(const Writer *writer, const XmlParticle *particle)
{
    const Goal *goal = goal_of(writer, particle);
    return goal_is_open(goal)                                         ? 0
           : goal->visit == writer->visit || goal->size == IMPOSSIBLE ? FAR
                                                                      : goal->inner;
}

static bool leads_on(const Writer *writer, const XmlParticle *particle)
{
    FOR_EACH(const XmlParticle, child, particle->children)
        if (distance(writer, child) < FAR)
            return true;
    return false;
}

/* As in EPP, where <check> holds <domain:check>. */
static bool is_namesake(const Writer *writer, const XmlParticle *option)
{
    return writer->parent && option->element && option->element->space != writer->parent->space &&
           g_str_equal(option->element->name, writer->parent->name);
}

static void write_choice(Writer *writer, const XmlParticle *choice)
{
    const XmlParticle *best = NULL;
    uint64_t lowest = UINT64_MAX, count = choice->children->len, ties = 0;
    /* Most random choices need no search. */
    if (!steers(writer) && roams(writer) && choice->kind == PARTICLE_CHOICE && count) {
        best = choice->children->pdata[pick(writer, count)];
        count = goals_cost(writer->goals, best) <= writer->style.budget ? 0 : count;
    }
    for (guint i = 0; i < count; i++) {
        const XmlParticle *option = choice->children->pdata[i];
        uint64_t cost = (uint64_t)goals_cost(writer->goals, option);
        uint64_t steps = steers(writer) ? (uint64_t)distance(writer, option) : FAR;
        uint64_t rank = steps < FAR ? (writer->style.wanders ? 0 : steps)
                        : roams(writer) && cost <= (uint64_t)writer->style.budget ? FAR
                                                                                  : FAR + 1 + cost;
        rank += choice->kind == PARTICLE_WILDCARD && !is_namesake(writer, option) ? (uint64_t)4 * FAR : 0;
        ties = rank < lowest && cost < IMPOSSIBLE ? 0 : ties;
        if (cost < IMPOSSIBLE && rank <= lowest && pick(writer, ++ties) == 0) {
            best = option;
            lowest = rank;
        }
    }
    writer->failed |= !best;
    if (best)
        write_particle(writer, best);
}

static void write_once(Writer *writer, const XmlParticle *particle)
{
    guint count = particle->children->len;
    if (particle->kind == PARTICLE_ELEMENT) {
        write_element(writer, particle->element);
    } else if (particle->kind == PARTICLE_CHOICE || particle->kind == PARTICLE_WILDCARD) {
        write_choice(writer, particle);
    } else {
        uint64_t order = particle->kind == PARTICLE_ALL ? random_next(&writer->draw->state) : 0;
        for (guint i = 0; i < count; i++)
            write_particle(writer, particle->children->pdata[order ? random_permute(order, i, count) : i]);
    }
}

/* Sets *extends if more may follow for as long as they lead to goals. */
static int occurrences(Writer *writer, const XmlParticle *particle, bool *extends)
{
    const Goal *goal = goal_of(writer, particle);
    int count = particle->min, some = MAX(count, 1);
    if (count == particle->max || goal->size == IMPOSSIBLE)
        return count;
    const XmlSimple *type = particle->kind == PARTICLE_ELEMENT ? particle->element->type->simple : NULL;
    /* A reference ahead of any ID may spoil the message, so it waits until other goals are met. */
    if (is_reference(type) && !writer->ids->len &&
        !(writer->style.wanders && goal_is_open(goal) && steers(writer)))
        return count;
    if ((writer->owed || writer->style.wants_ids) && xml_simple_is(type, "ID"))
        return some;
    if (writer->style.wants_keys && writer->depth <= KEY_DEPTH && particle->kind != PARTICLE_WILDCARD)
        count = some;
    if (steers(writer) && distance(writer, particle) < FAR) {
        unsigned open = goal_is_open(goal) ? goal->open : 0;
        bool leads =
            goal->inner < FAR && goal->visit != writer->visit && !(writer->style.wanders && pick(writer, 2));
        *extends = leads || open & GOAL_SOME;
        return *extends ? some : open & GOAL_MOST ? goal->most : count;
    }
    double chance = particle->kind == PARTICLE_WILDCARD ? writer->style.richness / 4 : writer->style.richness;
    while (count < particle->max && roams(writer) && goal->size <= writer->style.budget &&
           random_unit(random_next(&writer->draw->state)) < chance)
        count++;
    return count;
}

static void write_particle(Writer *writer, const XmlParticle *particle)
{
    bool extends = false;
    int count = occurrences(writer, particle, &extends), written = 0;
    Goal *goal = goal_of(writer, particle);
    goal->visit = count ? writer->visit : goal->visit;
    /* It is met at once, lest a recursive particle be steered into itself. */
    if (count && !extends)
        goals_meet(writer->goals, particle, count);
    else if (count && particle->min == 0)
        goals_meet(writer->goals, particle, 1);
    for (; !writer->failed && (written < count || (extends && written < MIN(particle->max, MOST_EXTRA) &&
                                                   steers(writer) && leads_on(writer, particle)));
         written++)
        write_once(writer, particle);
    goals_meet(writer->goals, particle, written);
}

static void declare(GString *declarations, const char *prefix, const char *uri)
{
    g_string_append(g_string_append(g_string_append(declarations, *prefix ? " xmlns:" : " xmlns"), prefix),
                    "=\"");
    xml_append_escaped(declarations, uri, strlen(uri));
    g_string_append_c(declarations, '"');
}

bool xml_write(const XmlParticle *root, XmlStyle style, Goals *goals, XmlValues *values, XmlDraw *draw,
               GString *out)
{
    const XmlGrammar *grammar = goals->grammar;
    Writer writer = {style,
                     goals,
                     values,
                     draw,
                     out,
                     grammar->has_unqualified ? NULL : root->element->space,
                     arena_new(draw->scratch, bool, grammar->spaces->len),
                     .visit = ++goals->visits,
                     .ids = arena_list(draw->scratch)};
    size_t start = out->len;
    goals->position = 0;
    write_particle(&writer, root);
    g_autoptr(GString) declarations = g_string_sized_new(256);
    if (writer.usual)
        declare(declarations, "", writer.usual->uri);
    FOR_EACH(const XmlSpace, space, grammar->spaces)
        if (space_at > 0 && writer.uses[space_at])
            declare(declarations, space->prefix, space->uri);
    g_string_insert(out, (gssize)(start + strcspn(out->str + start, " />")), declarations->str);
    return !writer.failed && !writer.owed;
}
