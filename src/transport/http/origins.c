#include "transport/http/origins.h"

#include "base/text.h"
#include "transport/address.h"

/* People write a host with its port, or paste its whole URL. */
static const char *configured_host(const TALLOC_CTX *ctx, const char *entry)
{
    return strstr(entry, "://") ? url_host(ctx, entry) : authority_host(ctx, entry);
}

bool host_is_allowed(const TALLOC_CTX *ctx, const Config *config, const char *header)
{
    const char *host = authority_host(ctx, header);
    if (host_is_loopback(host))
        return true;
    FOR_EACH (entry, &config->http.allowed_hosts)
        if (text_equal(*entry, "*") || text_equal(host, configured_host(ctx, *entry)))
            return true;
    return config->oauth.resource && text_equal(host, url_host(ctx, config->oauth.resource));
}

bool origin_is_allowed(const TALLOC_CTX *ctx, const Config *config, const char *origin)
{
    if (host_is_loopback(url_host(ctx, origin)))
        return true;
    FOR_EACH (entry, &config->http.allowed_origins)
        if (text_equal(*entry, "*") || url_equal(text_lower(ctx, *entry), text_lower(ctx, origin)))
            return true;
    return false;
}
