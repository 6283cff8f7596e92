/* NOTmemberOf, NOTlenOf, repeated keys and dangling references. */
#include "xml/mutator.h"

#include <string.h>

enum { MOST_OFFERS = 12, DRAWS = 4 };

static void explain(XmlMutator *mutator, XmlMutant *mutant, const char *why)
{
    mutant->change = arena_printf(mutator->arena, "%s, %s", mutant->change, why);
}

static bool offer_values(XmlMutator *mutator, const Aim *aim, const xmlNode *field, const GPtrArray *texts,
                         const char *why)
{
    const XmlPlace *place = field->_private;
    int offers = 0;
    FOR_EACH(const char, text, texts) {
        if (!text || (place && place->type->simple && xml_simple_faults(place->type->simple, text)))
            continue;
        XmlMutant *mutant = offers++ < MOST_OFFERS ? mutator_offer_value(mutator, aim, field, text) : NULL;
        if (mutant) {
            explain(mutator, mutant, why);
            return true;
        }
    }
    return false;
}

static void make_unknown(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple, size_t index)
{
    Aim aim = {.rule = rule};
    const xmlNode *field = tuple->fields[index];
    if (!mutator_aim(mutator, &aim, field, rule->name, "unknown"))
        return;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    mutator_add_near(tuple->values[index], texts, mutator->arena);
    for (int i = 0; i < 2 * MOST_OFFERS; i++)
        g_ptr_array_add(texts, (void *)xml_redraw(field, -1, mutator->values, &mutator->draw));
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; rule->rows && i < rule->rows->len; i++)
        g_hash_table_add(known, ((char **)rule->rows->pdata[i])[index]);
    g_auto(Arena) arena = {0};
    const GPtrArray *keys =
        rule->rows ? arena_list(&arena)
                   : xml_select(mutator->spec, &rule->target, mutator->doc, mutator->places, &arena);
    FOR_EACH(const XmlTuple, key, keys)
        if (key->key)
            g_hash_table_add(known, (void *)key->values[index]);
    FOR_EACH(const char, text, texts)
        if (text && g_hash_table_contains(known, text))
            texts->pdata[text_at] = NULL;
    offer_values(mutator, &aim, field, texts, rule->rows ? "which is unknown" : "which refers to nothing");
}

static void make_near_miss(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple, size_t index)
{
    Aim aim = {.rule = rule};
    if (!tuple->values[1] || !mutator_aim(mutator, &aim, tuple->fields[index], rule->name, "near"))
        return;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_auto(Arena) arena = {0};
    const char **values =
        arena_copy(&arena, tuple->values, (rule->selection.fields->len + 1) * sizeof *values);
    FOR_EACH(const char *, row, rule->rows) {
        values[index] = row[index];
        if (texts->len < MOST_OFFERS && !g_hash_table_contains(rule->members, xml_key_of(values, &arena)))
            g_ptr_array_add(texts, (void *)row[index]);
    }
    offer_values(mutator, &aim, tuple->fields[index], texts,
                 "a near miss: each field is known, the tuple is not");
}

/* A known member of a wrong length breaks the length alone. */
static bool offer_member(XmlMutator *mutator, const Aim *aim, const xmlNode *field, int direction)
{
    g_auto(Arena) arena = {0};
    FOR_EACH(const XmlRule, rule, mutator->spec->rules) {
        if (!rule->rows)
            continue;
        const GPtrArray *tuples = xml_select(mutator->spec, &rule->selection, mutator->doc, NULL, &arena);
        FOR_EACH(const XmlTuple, tuple, tuples) {
            size_t index = 0;
            while (tuple->key && tuple->values[index] && tuple->fields[index] != field)
                index++;
            for (guint i = 0, offers = 0; tuple->key && tuple->values[index] && i < rule->rows->len; i++) {
                const char **row = rule->rows->pdata[i];
                int64_t length = g_utf8_strlen(row[index], -1);
                if ((direction < 0 ? length >= aim->rule->min : length <= aim->rule->max) ||
                    offers++ >= MOST_OFFERS)
                    continue;
                g_auto(Edit) edit = edit_begin(field);
                for (size_t k = 0; row[k]; k++)
                    xml_set_text(edit_find(&edit, tuple->fields[k]), row[k]);
                XmlMutant *mutant = mutator_offer(mutator, aim, &edit, mutator_show(row[index], &arena));
                if (!mutant)
                    continue;
                mutant->field = field;
                explain(mutator, mutant, "a member of the wrong length");
                return true;
            }
        }
    }
    return false;
}

static void break_length(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple, size_t index,
                         int direction)
{
    Aim aim = {.rule = rule};
    Arena *arena = mutator->arena;
    const xmlNode *field = tuple->fields[index];
    int64_t length = direction < 0 ? rule->min - 1 : rule->max + 1;
    const char *range = rule->min == rule->max ? arena_printf(arena, " %d", (int)rule->min)
                        : rule->max == INT32_MAX
                            ? arena_printf(arena, " %d..", (int)rule->min)
                            : arena_printf(arena, " %d..%d", (int)rule->min, (int)rule->max);
    const char *why = direction < 0 ? "too short" : "too long";
    if (length < 0 || length > LONGEST_MUTANT ||
        !mutator_aim(mutator, &aim, field, arena_printf(arena, "%s%s", rule->name, range), why))
        return;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(texts, (void *)mutator_resize(tuple->values[index], length, arena));
    for (int i = 0; i < DRAWS; i++)
        g_ptr_array_add(texts, (void *)xml_redraw(field, length, mutator->values, &mutator->draw));
    if (offer_values(mutator, &aim, field, texts, why) || offer_member(mutator, &aim, field, direction))
        return;
    aim.lenient = true;
    offer_values(mutator, &aim, field, texts, why);
}

static void repeat_key(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple,
                       const XmlTuple *previous)
{
    Aim aim = {.rule = rule};
    if (!mutator_aim(mutator, &aim, tuple->node, rule->name, "repeated"))
        return;
    const char *change =
        arena_printf(mutator->arena, "%s twice", mutator_show(tuple->values[0], mutator->arena));
    if (previous && previous->key) {
        g_auto(Edit) edit = edit_begin(tuple->node);
        for (size_t i = 0; previous->values[i]; i++)
            xml_set_text(edit_find(&edit, previous->fields[i]), tuple->values[i]);
        if (mutator_offer(mutator, &aim, &edit, change))
            return;
    }
    /* The key may lie some levels below the element that repeats. */
    for (const xmlNode *node = tuple->node; node->parent->type == XML_ELEMENT_NODE; node = node->parent) {
        if (node->type != XML_ELEMENT_NODE)
            continue;
        g_auto(Edit) edit = edit_begin(node);
        if (rule->selection.builtin)
            xmlAddNextSibling(edit.node, xmlCopyNode(edit.node, 1));
        else
            mutator_repeat(mutator, &edit, 1, 1);
        if (mutator_offer(mutator, &aim, &edit, change))
            return;
    }
}

static void drop_field(XmlMutator *mutator, const XmlRule *rule, const xmlNode *field)
{
    Aim aim = {.rule = rule};
    if (field == xmlDocGetRootElement(field->doc) ||
        !mutator_aim(mutator, &aim, field, rule->name, "missing"))
        return;
    g_auto(Edit) edit = edit_begin(field);
    xml_remove(g_steal_pointer(&edit.node));
    mutator_offer(mutator, &aim, &edit, "left out");
}

void mutate_tuple(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple, const XmlTuple *previous)
{
    for (size_t i = 0; tuple->values[i]; i++)
        if (tuple->fields[i]->type == XML_ELEMENT_NODE && xmlFirstElementChild(tuple->fields[i]))
            return;
    if (rule->kind == RULE_UNIQUE || rule->kind == RULE_KEY)
        repeat_key(mutator, rule, tuple, previous);
    for (size_t i = 0; tuple->values[i]; i++) {
        if (rule->kind == RULE_MEMBER || rule->kind == RULE_REFERENCE)
            make_unknown(mutator, rule, tuple, i);
        if (rule->kind == RULE_MEMBER)
            make_near_miss(mutator, rule, tuple, i);
        for (int direction = -1; rule->kind == RULE_LENGTH && direction <= 1; direction += 2)
            break_length(mutator, rule, tuple, i, direction);
        if (rule->kind == RULE_KEY)
            drop_field(mutator, rule, tuple->fields[i]);
    }
}
