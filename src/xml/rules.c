#include "xml/rules.h"

#include "base/random.h"

enum { ROUNDS = 24, REDRAW_ROUNDS = 12, ROW_TRIES = 64, USUAL_SPAN = 16, MOST_DIGITS = 40 };

static bool is_within(const xmlNode *node, const xmlNode *scope)
{
    while (node && node != scope)
        node = node->parent;
    return node == scope;
}

static bool has_length(const XmlRule *rule, const char *text)
{
    int64_t length = g_utf8_strlen(text, -1);
    return length >= rule->min && length <= rule->max;
}

static bool is_member(const XmlRule *rule, const XmlTuple *tuple)
{
    if (g_hash_table_contains(rule->members, tuple->key))
        return true;
    g_auto(Arena) arena = {0};
    const char *const *row =
        g_hash_table_lookup(rule->by_value, xml_value_key_of(tuple->values, NULL, &arena));
    return row && g_str_equal(xml_value_key_of(row, tuple->fields, &arena),
                              xml_value_key_of(tuple->values, tuple->fields, &arena));
}

/* `known` has the keys that the tuple may refer to, or those that came before it. */
static bool obeys(const XmlRule *rule, const XmlTuple *tuple, GHashTable *known)
{
    if (!tuple->key)
        return rule->kind != RULE_KEY;
    for (size_t i = 0; rule->kind == RULE_LENGTH && tuple->values[i]; i++)
        if (!has_length(rule, tuple->values[i]))
            return false;
    if (rule->kind == RULE_UNIQUE || rule->kind == RULE_KEY)
        return g_hash_table_add(known, (void *)tuple->key);
    if (rule->kind == RULE_MEMBER)
        return is_member(rule, tuple);
    return rule->kind == RULE_LENGTH || g_hash_table_contains(known, tuple->key);
}

static void find_breaches(XmlRule *rule, const GPtrArray *tuples, const GPtrArray *all_targets,
                          GPtrArray *breaches, Arena *arena)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *targets = NULL;
    FOR_EACH(const XmlTuple, tuple, tuples) {
        if (!tuple_at || tuple->scope != ((const XmlTuple *)tuples->pdata[tuple_at - 1])->scope) {
            g_hash_table_remove_all(known);
            targets = arena_list(arena);
            for (guint i = 0; all_targets && i < all_targets->len; i++) {
                XmlTuple *target = all_targets->pdata[i];
                if (target->key && is_within(target->scope, tuple->scope) &&
                    g_hash_table_add(known, (void *)target->key))
                    g_ptr_array_add(targets, target);
            }
        }
        rule->applied |= tuple->key != NULL;
        if (!obeys(rule, tuple, known))
            g_ptr_array_add(breaches,
                            arena_copy(arena, &(XmlBreach){rule, tuple, targets}, sizeof(XmlBreach)));
    }
}

GPtrArray *xml_breaches(const XmlSpec *spec, xmlDoc *doc, const GPtrArray *places, Arena *arena)
{
    GPtrArray *breaches = arena_list(arena);
    FOR_EACH(XmlRule, rule, spec->rules) {
        const GPtrArray *tuples = xml_select(spec, &rule->selection, doc, places, arena);
        bool refers = rule->kind == RULE_REFERENCE && tuples->len;
        find_breaches(rule, tuples, refers ? xml_select(spec, &rule->target, doc, places, arena) : NULL,
                      breaches, arena);
    }
    return breaches;
}

const char *xml_check(const XmlSpec *spec, XmlGrammar *grammar, xmlDoc *doc, Arena *arena)
{
    const XmlComplaints *complaints = xml_validate(grammar, doc);
    if (*complaints->first)
        return arena_strdup(arena, complaints->first);
    const GPtrArray *breaches = xml_breaches(spec, doc, xml_bind(grammar, doc, arena), arena);
    if (!breaches->len)
        return NULL;
    const XmlBreach *breach = breaches->pdata[0];
    const XmlRule *rule = breach->rule;
    return arena_printf(arena, "%s:%ld: %s breaks %s (%s)", doc->URL ? (const char *)doc->URL : "",
                        xmlGetLineNo(breach->tuple->node), xml_path(breach->tuple->node, arena), rule->name,
                        rule->origin ? rule->origin : "in the schema");
}

bool xml_tuple_admits(const XmlTuple *tuple, const char *const *values)
{
    for (size_t i = 0; values[i]; i++) {
        const XmlPlace *place = tuple->fields[i]->_private;
        if (place && place->type->simple && xml_simple_faults(place->type->simple, values[i]))
            return false;
    }
    return true;
}

void xml_tuple_set(const XmlTuple *tuple, const char *const *values)
{
    for (size_t i = 0; values[i]; i++)
        if (tuple->fields[i]->type == XML_ATTRIBUTE_NODE || !xmlFirstElementChild(tuple->fields[i]))
            xml_set_text(tuple->fields[i], values[i]);
}

static const char *draw_digits(int64_t length, XmlDraw *draw)
{
    char *digits = arena_alloc(draw->scratch, (size_t)length + 1);
    for (int64_t i = 0; i < length; i++)
        digits[i] = (char)('1' + random_below(random_next(&draw->state), 9));
    return digits;
}

const char *xml_redraw(const xmlNode *node, int64_t length, XmlValues *values, XmlDraw *draw)
{
    const XmlPlace *place = node->_private;
    const XmlSimple *type = place && !place->element->fixed ? place->type->simple : NULL;
    draw->row_bits = random_next(&draw->state);
    if (!type || length < 0)
        return type ? xml_value(values, type, place->element->name, draw) : NULL;
    if (type->builtin->kind == SQL_TYPE_INTEGER && length > 0 && length <= MOST_DIGITS)
        return draw_digits(length, draw);
    return xml_value_of_length(values, type, place->element->name, length, draw);
}

static const char *const *pick_row(const XmlBreach *breach, XmlDraw *draw)
{
    const GPtrArray *rows = breach->rule->kind == RULE_MEMBER ? breach->rule->rows : breach->targets;
    for (int i = 0; rows->len && i < ROW_TRIES; i++) {
        void *row = rows->pdata[random_below(random_next(&draw->state), rows->len)];
        const char **values = breach->rule->kind == RULE_MEMBER ? row : ((XmlTuple *)row)->values;
        if (xml_tuple_admits(breach->tuple, values))
            return values;
    }
    return NULL;
}

/* False if no other value will do. */
static bool revalue(const XmlBreach *breach, XmlValues *values, XmlDraw *draw)
{
    const XmlRule *rule = breach->rule;
    const XmlTuple *tuple = breach->tuple;
    if (rule->kind == RULE_MEMBER || rule->kind == RULE_REFERENCE) {
        const char *const *row = pick_row(breach, draw);
        if (row)
            xml_tuple_set(tuple, row);
        return row;
    }
    for (size_t i = 0; tuple->values[i]; i++) {
        uint64_t span = (uint64_t)MIN(rule->max - rule->min + 1, USUAL_SPAN);
        int64_t length = rule->kind == RULE_LENGTH
                             ? rule->min + (int64_t)random_below(random_next(&draw->state), span)
                             : -1;
        const char *text = xml_redraw(tuple->fields[i], length, values, draw);
        if (text && (length < 0 || !has_length(rule, tuple->values[i])))
            xml_set_text(tuple->fields[i], text);
    }
    return true;
}

/* Adds the attributes that a key lacks, though their type leaves them optional. */
static bool complete(const XmlTuple *tuple, XmlValues *values, XmlDraw *draw)
{
    const XmlPlace *place = tuple->node->_private;
    bool added = false;
    for (guint i = 0; place && i < place->type->attributes->len; i++) {
        const XmlElement *attribute = ((XmlParticle *)place->type->attributes->pdata[i])->element;
        if (!attribute->space && !xml_attribute(tuple->node, attribute->name))
            added |= xml_add_attribute(tuple->node, attribute, values, draw);
    }
    return added;
}

bool xml_add_attribute(xmlNode *node, const XmlElement *attribute, XmlValues *values, XmlDraw *draw)
{
    const XmlSpace *space = attribute->space;
    const char *text = attribute->fixed ? attribute->fixed
                                        : xml_value(values, attribute->type->simple, attribute->name, draw);
    if (!text || g_str_has_prefix(attribute->name, "xmlns"))
        return false;
    if (!space)
        return xmlSetProp(node, BAD_CAST attribute->name, BAD_CAST text);
    xmlNs *bound = xmlSearchNsByHref(node->doc, node, BAD_CAST space->uri);
    bound = bound && bound->prefix ? bound : xmlNewNs(node, BAD_CAST space->uri, BAD_CAST space->prefix);
    return xmlSetNsProp(node, bound, BAD_CAST attribute->name, BAD_CAST text);
}

XmlRepair xml_repair(const XmlSpec *spec, xmlDoc *doc, XmlValues *values, XmlDraw *draw)
{
    XmlRepair repair = {0};
    for (int round = 0; round < ROUNDS; round++) {
        const GPtrArray *breaches =
            xml_breaches(spec, doc, xml_bind(spec->grammar, doc, draw->scratch), draw->scratch);
        if ((repair.obeys = !breaches->len))
            break;
        repair.changed = true;
        g_autoptr(GHashTable) hopeless = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)xmlFreeNode, NULL);
        g_autoptr(GPtrArray) dropped = g_ptr_array_new();
        FOR_EACH(const XmlBreach, breach, breaches) {
            const XmlTuple *tuple = breach->tuple;
            bool is_key = breach->rule->kind == RULE_UNIQUE || breach->rule->kind == RULE_KEY;
            if (!tuple->key ? !complete(tuple, values, draw)
                            : (is_key && round >= REDRAW_ROUNDS) || !revalue(breach, values, draw))
                g_ptr_array_add(dropped, tuple->node);
        }
        FOR_EACH(xmlNode, node, dropped) {
            /* The first round may yet give a reference its key. */
            if (round > 0 && node->parent && node != xmlDocGetRootElement(doc)) {
                xmlUnlinkNode(node);
                g_hash_table_add(hopeless, node);
                repair.removed = true;
            }
        }
    }
    return repair;
}
