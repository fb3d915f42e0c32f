/* The parts of URLs and of HOST:PORT that access decisions rest on. */
#pragma once

#include "base/memory.h"

/* "Example.com:8080" gives "example.com", and "[::1]:80" gives "[::1]". NULL if the rest is not a port. */
const char *authority_host(const TALLOC_CTX *ctx, const char *authority);
/* NULL unless it is a plain http or https URL: no user, fragment, space or quote. */
const char *url_host(const TALLOC_CTX *ctx, const char *url);
/* Of a URL that url_host() takes. Neither ends in a slash, so the path may be empty. */
const char *url_origin(const TALLOC_CTX *ctx, const char *url);
const char *url_path(const TALLOC_CTX *ctx, const char *url);
/* Exact, but for a final slash. False if either is NULL. */
bool url_equal(const char *a, const char *b);
bool host_is_loopback(const char *host);
