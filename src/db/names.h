/* Tables by the names that ORMs call them: in any letter case, singular or plural, within a namespace. */
#pragma once

#include "db/schema.h"

/* A name's words, in lower case: user_id, userId and UserID are all "user", "id". */
typedef struct {
    const char **at;
    size_t count;
} Words;

Words words_of_name(const char *name, Arena *arena);
Words words_slice(Words words, size_t from, size_t to);
const char *words_join(Words words, Arena *arena); /* run together */
const char *words_last(Words words);               /* "" if there is none */

/* The name's words, run together. */
const char *name_squeeze(const char *name, Arena *arena);

/* `list` has a space before and after each word. */
bool word_is_in(const char *word, const char *list);

/* Adds a table to those that `name`, in lower case and run together, stands for. */
void db_names_add(GHashTable *names, const char *name, const DbTable *table, Arena *arena);

/* The only table that `noun` or its plural stands for, with those in the schema of `near` first; or NULL. */
const DbTable *db_names_find(GHashTable *names, const char *noun, const DbTable *near);

/* What Rails calls the table's model: LineItem for line_items. */
const char *db_class_name(const DbTable *table, Arena *arena);
