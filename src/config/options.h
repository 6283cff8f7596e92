/* The settings that are both an option and a key of dbassay.yaml. One table serves both, and the help. */
#pragma once

#include "config/settings.h"

typedef enum {
    OPTIONS_DATABASE = 1 << 0,
    OPTIONS_GENERATE = 1 << 1,
    OPTIONS_COMMON = 1 << 2,
    OPTIONS_STATE = 1 << 3, /* what rows are generated */
    OPTIONS_RUN = 1 << 4,   /* of every command that opens a Session */
    OPTIONS_TEST = 1 << 5,
    OPTIONS_REPORT = 1 << 6,
    OPTIONS_EXAMINE = 1 << 7, /* of diff and check */
    OPTIONS_DIFF = 1 << 8,
    OPTIONS_INIT = 1 << 9,
    OPTIONS_INPUTS = 1 << 10,
    OPTIONS_XML = 1 << 13,
    OPTIONS_XML_TARGET = 1 << 14,
    OPTIONS_MUTATE = 1 << 17,
    OPTIONS_EXPLORE = 1 << 19,
    OPTIONS_GATE = 1 << 20,
    OPTIONS_MATRIX = 1 << 21, /* of reduce, prioritize and score */
    OPTIONS_CHOOSE = 1 << 22, /* of the first two */
} OptionSet;

typedef struct Option Option;
struct Option {
    const char *name;
    const char *argument; /* as the help shows it; NULL for a switch, which is given "true" or "false" */
    const char *help;
    /* A message names neither the option nor its origin: the caller adds them. */
    bool (*apply)(const Option *option, Settings *settings, const char *value, const char *origin,
                  GError **error);
    size_t field;               /* for an `apply` that several options share: an offset within Settings */
    const char *rival;          /* a switch that cannot be on as well, or NULL */
    const char *const *choices; /* the words that it takes, which shells complete; ends with NULL */
    OptionSet set;
    char letter; /* or 0 */
    bool is_path, is_list;
};

/* Ends with an entry that has no name. Where commands give one name different meanings, the first is the key.
 */
extern const Option options[];

/* Takes _ for -. NULL if there is none. */
const Option *option_find(const char *name);

/* Fails if settings contradict each other. */
bool options_check(const Settings *settings, GError **error);

bool option_parse_switch(const char *text, bool *result, GError **error);

/* A number of rows: 2500, 1_000_000, 50k or 10M. */
bool option_parse_count(const char *text, int64_t *count, GError **error);

/* 30, 2.5s, 500ms or 5m. */
bool option_parse_seconds(const char *text, double *seconds, GError **error);

/* Finds `text` among `choices`, which ends with NULL, ignoring case and taking _ for -. -1 on failure. */
int option_parse_choice(const char *text, const char *const *choices, GError **error);
