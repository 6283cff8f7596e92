/* Interaction mutation: mutants are requirements of the kind "xml", and findings' kinds begin with it. */
#pragma once

#include "store/store.h"

void report_xml(Store *store, GString *out);
void report_xml_json(Store *store, GString *out);
bool report_xml_percent(Store *store, double *percent); /* false if there are no mutants */
