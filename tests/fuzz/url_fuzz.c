/* Connection strings, and the URLs and Host headers of the HTTP server. Nothing is connected to. */

#include "config/url.h"
#include "fuzz.h"
#include "transport/address.h"

static void fuzz(TALLOC_CTX *ctx, const char *text, size_t length)
{
    (void)length;
    url_is_likely(text);
    ServerConfig server = {0};
    const char *schema = NULL;
    const Error *error = url_read(ctx, text, &server, &schema);
    if (error)
        error_text(ctx, error);

    const char *host = authority_host(ctx, text);
    if (host)
        host_is_loopback(host);
    if (url_host(ctx, text))
        REQUIRE(url_equal(text, text) && !strpbrk(url_origin(ctx, text), " \"\r\n") && url_path(ctx, text));
}
