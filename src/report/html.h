/* The run as one page, which needs no other file (docs/report.md). Its code is in runtime/report/. */
#pragma once

#include "store/store.h"

bool report_html(Store *store, GString *out, GError **error);
