/* Puts auxiliary queries to a private copy of the database. */
#pragma once

#include "explore/question.h"
#include "run/run.h"

typedef struct Advisor Advisor;

/* `show`, unless NULL, is called before each query. The copy is made on first use. */
Advisor *advisor_new(Session *session, const Settings *settings, void (*show)(const char *sql));
void advisor_free(Advisor *advisor);

/* Gets ready for one run's trace, whose arena that is, and for the rows that it was given (or NULL). No query
 * may then take more than `seconds`. */
Aux *advisor_begin(Advisor *advisor, Arena *arena, const char *given, double seconds, GError **error);

typedef struct {
    GPtrArray *core;   /* Condition: the aim first, and then what it cannot do without */
    GPtrArray *others; /* Condition: the rest of its path that depends on rows */
    GPtrArray *path;   /* Condition: the rest, on inputs alone */
    bool reads_first;  /* as in a QuestionSpec */
} Aim;

/* Answers, the likeliest first, each a list of Unknown. If there are none, *miss may say why. */
GPtrArray *advisor_find(Advisor *advisor, const Aim *aim, Miss *miss);

/* The same, after adding rows so that there are some. *given is then all the SQL that they need. */
GPtrArray *advisor_find_with_rows(Advisor *advisor, const Aim *aim, const char **given);

/* False if the database failed; a query that was too slow only found nothing. */
bool advisor_end(Advisor *advisor, GError **error);

/* How many have run, and how many of those had to search a table. */
size_t advisor_queries(const Advisor *advisor);
size_t advisor_scans(const Advisor *advisor);
