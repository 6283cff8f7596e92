/* One message and its mutants against the target. */
#pragma once

#include "xml/mutants.h"
#include "xml/target.h"

typedef struct {
    const XmlMutant *mutant;
    const XmlExchange *exchange;
    bool killed;
    const char *flaw; /* how the response breaks its own schema or a rule; or NULL */
} XmlVerdict;

/* Start with one that has only `spec`, `target` and `text`. */
typedef struct {
    const XmlSpec *spec;
    XmlTarget *target;
    const char *text;
    Arena arena;
    const XmlExchange *first; /* the first reply to the original */
    const char *flaw;
    const char *outline; /* of all replies to it */
    const char *refusal; /* how it was refused, or NULL */
    bool refused_at_once;
    const XmlExchange *after; /* the reply to it after the mutants, if that refused it; else NULL */
    GPtrArray *verdicts;      /* of the mutants that were sent */
} XmlTrial;

void xml_trial_clear(XmlTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(XmlTrial, xml_trial_clear)

/* Sends the original twice, and sets `refusal` unless it is accepted both times. */
bool xml_trial_begin(XmlTrial *trial, GError **error);

bool xml_trial_judge(XmlTrial *trial, XmlMutator *mutator, const GPtrArray *mutants, GError **error);

/* Its status, and the start of its text, in one line. */
const char *xml_exchange_show(const XmlExchange *exchange, Arena *arena);
