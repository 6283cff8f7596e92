/* The service under test: a URL, or a command that reads a message from its standard input. */
#pragma once

#include "run/run.h"
#include "xml/patch.h"

typedef enum { TROUBLE_NONE, TROUBLE_CRASH, TROUBLE_SERVER_ERROR, TROUBLE_TIME_OUT } XmlTrouble;

/* Start with a zeroed one, and set `request`. */
typedef struct {
    XmlPatch request; /* if it is empty, nothing is sent */
    Arena arena;
    const char *body; /* UTF-8; NULL if it was not sent. A command's standard output */
    const char *log;  /* a command's standard error, or why HTTP failed */
    int status;       /* of HTTP, or the exit status */
    bool succeeded;   /* by the status alone */
    XmlTrouble trouble;
    const char *changes; /* what it did to the database, or NULL */
    double seconds;
} XmlExchange;

typedef struct XmlTarget XmlTarget;

XmlTarget *xml_target_open(const Settings *settings, GError **error);
void xml_target_free(XmlTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlTarget, xml_target_free)

/* A connection to a command's copy of the database. The caller closes it before sending. */
Db *xml_target_database(XmlTarget *target, GError **error);

/* A URL gets the messages in order. If it stops listening, the last one that it got counts as a crash, and
 * no more are sent. */
bool xml_target_send(XmlTarget *target, XmlExchange *exchanges, size_t count, GError **error);
bool xml_target_is_down(const XmlTarget *target);

/* The program and arguments with which a test case in `folder` sends its standard input. */
GPtrArray *xml_target_command(const XmlTarget *target, const char *folder, Arena *arena);
