/* Interaction mutation: the given messages, and then further ones, each with its mutants. */
#pragma once

#include "xml/trial.h"

typedef struct {
    const Settings *settings;
    const XmlSpec *spec;
    XmlValues *values;
    XmlTarget *target; /* NULL: the mutants are only listed */
    Store *store;      /* with a target */

    /* Results. */
    GString *listing; /* a line for each mutant: its file, constraint, change and verdict, with tabs */
    size_t messages, mutants, killed;
    size_t added, refused; /* further messages that were used, and that the target did not accept */
    bool cut_short;        /* there were more to add than --count allows */
} XmlAnalysis;

/* The messages are the operands after the first. */
bool xml_analyse(XmlAnalysis *analysis, GError **error);
