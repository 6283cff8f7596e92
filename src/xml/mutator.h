/* What the files that make mutants share. */
#pragma once

#include "xml/mutants.h"

enum { LONGEST_MUTANT = 1 << 20 }; /* of a value, in characters */

struct XmlMutator {
    const XmlSpec *spec;
    XmlGenerator *generator;
    XmlValues *values;
    XmlDraw draw;
    GHashTable *exercised; /* the marks of mutated messages' parts */
    GHashTable *grown;     /* the marks of parts that xml_grow has tried to add */

    /* Of the message at hand. */
    xmlDoc *doc;
    const char *text;
    const GPtrArray *places;
    GPtrArray *mutants;
    GHashTable *attempts; /* for each aim, how often it was tried */
    GHashTable *texts;
    bool only_new;
    Arena *arena;
};

/* A copy of the message, to be changed. */
typedef struct {
    xmlDoc *doc;
    xmlNode *node; /* stands for the node that the edit began at */
    Arena arena;
} Edit;

Edit edit_begin(const xmlNode *node);
void edit_clear(Edit *edit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_clear)

/* The same node in the copy, which must not have lost or gained any. */
xmlNode *edit_find(const Edit *edit, const xmlNode *node);

/* One constraint, broken in one way. */
typedef struct {
    const char *constraint, *key;
    const XmlRule *rule; /* NULL: it is of the grammar's structure or types */
    bool lenient;        /* the changed value need not stay a member, or refer to something */
} Aim;

/* False if it is done, or was tried often enough. */
bool mutator_aim(XmlMutator *mutator, Aim *aim, const xmlNode *node, const char *name, const char *variant);

/* Keeps the edit if it breaks what it aims at and nothing else. Otherwise NULL. */
XmlMutant *mutator_offer(XmlMutator *mutator, const Aim *aim, Edit *edit, const char *change);

/* Offers the message with that value at `node`. */
XmlMutant *mutator_offer_value(XmlMutator *mutator, const Aim *aim, const xmlNode *node, const char *value);

/* Repeats the `length` elements from the edit's on, `times` more, with IDs of their own. */
void mutator_repeat(XmlMutator *mutator, Edit *edit, int length, int times);

/* Stands for `element` within the type of `parent`, which may be NULL. The caller frees it. */
char *mutator_mark(const xmlNode *parent, const XmlElement *element);

/* In quotes, and shortened. */
const char *mutator_show(const char *value, Arena *arena);

/* `text`, cut or continued to `length` characters. */
const char *mutator_resize(const char *text, int64_t length, Arena *arena);

/* Adds texts that are nearly `text`. */
void mutator_add_near(const char *text, GPtrArray *texts, Arena *arena);

void mutate_structure(XmlMutator *mutator, const XmlPlace *place);
void mutate_value(XmlMutator *mutator, const XmlPlace *place);
void mutate_tuple(XmlMutator *mutator, const XmlRule *rule, const XmlTuple *tuple, const XmlTuple *previous);
