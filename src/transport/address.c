#include "transport/address.h"

#include <strings.h>

#include "base/text.h"

const char *authority_host(const TALLOC_CTX *ctx, const char *authority)
{
    const char *bracket = authority[0] == '[' ? strchr(authority, ']') : NULL;
    size_t length = bracket ? (size_t)(bracket + 1 - authority) : strcspn(authority, ":");
    const char *rest = authority + length;
    if (length == 0 || (rest[0] && (rest[0] != ':' || rest[1 + strspn(rest + 1, "0123456789")])))
        return NULL;
    return text_lower(ctx, text_copy_bytes(ctx, authority, length));
}

static size_t scheme_length(const char *url)
{
    if (strncasecmp(url, "https://", strlen("https://")) == 0)
        return strlen("https://");
    return strncasecmp(url, "http://", strlen("http://")) == 0 ? strlen("http://") : 0;
}

static size_t origin_length(const char *url)
{
    return scheme_length(url) + strcspn(url + scheme_length(url), "/?");
}

const char *url_host(const TALLOC_CTX *ctx, const char *url)
{
    for (const char *at = url; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr("\"\\#", *at))
            return NULL;
    size_t start = scheme_length(url);
    const char *authority = text_copy_bytes(ctx, url + start, origin_length(url) - start);
    return start && !strchr(authority, '@') ? authority_host(ctx, authority) : NULL;
}

const char *url_origin(const TALLOC_CTX *ctx, const char *url)
{
    return text_copy_bytes(ctx, url, origin_length(url));
}

static size_t length_without_slash(const char *text)
{
    return strlen(text) - text_ends_with(text, "/");
}

const char *url_path(const TALLOC_CTX *ctx, const char *url)
{
    const char *path = url + origin_length(url);
    path = text_copy_bytes(ctx, path, strcspn(path, "?"));
    return text_copy_bytes(ctx, path, length_without_slash(path));
}

bool url_equal(const char *a, const char *b)
{
    return a && b && length_without_slash(a) == length_without_slash(b) && memcmp(a, b, length_without_slash(a)) == 0;
}

bool host_is_loopback(const char *host)
{
    return text_equal(host, "localhost") || text_equal(host, "127.0.0.1") || text_equal(host, "[::1]");
}
