/* What ties tests to tables, beyond the statements that were recorded. `--migration` reads it. */
#pragma once

#include "store/store.h"

typedef enum {
    MENTION_SOURCE,  /* `text` defines the view or routine `name` */
    MENTION_TRIGGER, /* a write to the table `name` runs `text` */
    MENTION_PARENT,  /* `text` is the table that a foreign key of `name` refers to */
    MENTION_CASCADE, /* likewise, and a change to that parent changes `name` */
    MENTION_TEST,    /* the test `name` runs `text`, such as a CALL or a case's condition */
} MentionKind;

typedef struct {
    MentionKind kind;
    const char *name, *text;
} StoreMention;

void store_add_mention(Store *store, MentionKind kind, const char *name, const char *text);
GPtrArray *store_mentions(Store *store, Arena *arena); /* StoreMention */
