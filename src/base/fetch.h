/* Outgoing HTTP, for an issuer's keys and for traces. Redirects are not followed. */
#pragma once

#include "base/buffer.h"
#include "base/deadline.h"

/* Loads the HTTP client; `feature` names what needs it. Call it at start-up, from the main thread. */
Error *fetch_prepare(const TALLOC_CTX *ctx, const char *feature);
/* A GET, or a POST of `json` if that is not NULL. A status other than 2xx is an error. A cancel is seen within a
 * second. */
Error *fetch(const TALLOC_CTX *ctx, const char *url, const char *json, const Deadline *deadline, Buffer *reply);
