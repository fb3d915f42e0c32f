/* Which Host and Origin a request may name. Against DNS rebinding, whole names are compared, never their parts. */
#pragma once

#include "config/config.h"

/* Loopback names, allowed_hosts and the host of the OAuth resource; at any port. */
bool host_is_allowed(const TALLOC_CTX *ctx, const Config *config, const char *header);
/* Pages served from loopback, and allowed_origins. */
bool origin_is_allowed(const TALLOC_CTX *ctx, const Config *config, const char *origin);
