#include "transport/auth/jwt.h"

#include "base/json_reader.h"
#include "base/text.h"
#include "transport/address.h"

/* A token fresh from an issuer whose clock is ahead must work. Expiry gets no such grace. */
enum { CLOCK_SKEW_S = 60 };

static Error *invalid(const TALLOC_CTX *ctx, const char *problem)
{
    return error_rejected(ctx, "token", "The token %s.", problem);
}

static bool names_resource(const json_t *audience, const char *resource)
{
    for (size_t i = 0; i < json_array_size(audience); i++)
        if (url_equal(json_string_value(json_array_get(audience, i)), resource))
            return true;
    return url_equal(json_string_value(audience), resource);
}

static Error *check_claims(const TALLOC_CTX *ctx, const json_t *payload, const OauthConfig *oauth)
{
    double now = (double)time(NULL);
    const json_t *expiry = json_object_get(payload, "exp");
    const json_t *start = json_object_get(payload, "nbf");
    if (!url_equal(json_member_text(payload, "iss"), oauth->issuer))
        return invalid(ctx, "is from another issuer");
    if (!names_resource(json_object_get(payload, "aud"), oauth->resource))
        return invalid(ctx, "is not for this resource: its audience differs");
    if (!json_is_number(expiry))
        return invalid(ctx, "has no expiry");
    if (json_number_value(expiry) <= now)
        return invalid(ctx, "has expired");
    if (start && (!json_is_number(start) || json_number_value(start) > now + CLOCK_SKEW_S))
        return invalid(ctx, "is not valid yet");
    return NULL;
}

/* RFC 9068 has `scope`, with spaces between; Microsoft and Okta send `scp`, the latter as an array. */
static TextList scopes_of(const TALLOC_CTX *ctx, const json_t *payload)
{
    const json_t *claim = json_object_get(payload, json_object_get(payload, "scope") ? "scope" : "scp");
    if (json_is_string(claim))
        return text_split(ctx, json_string_value(claim), ' ');
    TextList scopes = {0};
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (json_is_string(json_array_get(claim, i)))
            *LIST_ADD(ctx, &scopes) = json_string_value(json_array_get(claim, i));
    return scopes;
}

static Error *check_token(const TALLOC_CTX *ctx, Issuer *issuer, const OauthConfig *oauth, cjose_jws_t *token,
                          Claims *claims)
{
    const json_t *header = jose.cjose_jws_get_protected(token);
    const char *algorithm = json_member_text(header, "alg");
    if (!text_equal(algorithm, "RS256") && !text_equal(algorithm, "ES256"))
        return invalid(ctx, "is not signed with RS256 or ES256");
    if (json_object_get(header, "crit"))
        return invalid(ctx, "needs an extension that this server lacks");

    uint8_t *bytes = NULL;
    size_t length = 0;
    jose.cjose_jws_get_plaintext(token, &bytes, &length, NULL);
    /* Not json_read(): a NUL in a claim would cut it short, and a repeated claim has two meanings. */
    json_t *payload = json_owned_by(ctx, json_loadb((const char *)bytes, length, JSON_REJECT_DUPLICATES, NULL));
    if (!json_is_object(payload))
        return invalid(ctx, "has no claims that can be read");
    /* Claims come first, so that a token meant for someone else never causes a download. */
    TRY(check_claims(ctx, payload, oauth));
    TRY(issuer_verify(ctx, issuer, token, algorithm, json_member_text(header, "kid")));

    claims->subject = json_member_text(payload, json_object_get(payload, "sub") ? "sub" : "client_id");
    claims->scopes = scopes_of(ctx, payload);
    return claims->subject && claims->subject[0] ? NULL : invalid(ctx, "names no subject");
}

Error *jwt_check(const TALLOC_CTX *ctx, Issuer *issuer, const OauthConfig *oauth, const char *text, Claims *claims)
{
    cjose_jws_t *token = jose.cjose_jws_import(text, strlen(text), NULL);
    if (!token)
        return invalid(ctx, "is not a JWT signed with RS256 or ES256");
    Error *error = check_token(ctx, issuer, oauth, token, claims);
    jose.cjose_jws_release(token);
    return error;
}
