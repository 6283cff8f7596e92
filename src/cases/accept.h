/* Writes what was seen into a case file, changing as few of its bytes as will do. */
#pragma once

#include "cases/case.h"

typedef struct {
    const Case *test;
    const CaseExpect *seen;
    unsigned unmet;      /* CasePart bits: the expectations to replace */
    bool written;        /* set if the case was changed */
    const char *refusal; /* set to the reason, if it needed to be and could not */
} CaseAcceptance;

/* A case with no `expect` of its own also gets what it printed or returned. Returns the new text. */
char *cases_accept_text(const char *text, const char *path, GPtrArray *acceptances, GError **error);

/* The same on a file, which is replaced atomically. */
bool cases_accept(const char *path, GPtrArray *acceptances, GError **error);
