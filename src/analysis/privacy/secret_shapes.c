#include "analysis/privacy/secret_shapes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TOKEN_BYTES LETTERS DIGITS "-_.~+/="

enum {
    MIN_KEY_BYTES = 16, /* with its prefix */
    MIN_HASH_BYTES = 16,
    MAX_USERINFO_BYTES = 2048, /* a cloud provider's token can stand as the password */
    MIN_CARD_DIGITS = 13,
    MAX_CARD_DIGITS = 19,
    MAX_CARD_BYTES = 23, /* with hyphens */
    MAX_LABEL_BYTES = 40,
    MAX_COMMAND_BYTES = 512,
};

static bool hide(TextSearch *search, const char *start, const char *end)
{
    return search_hide(search, (HiddenSpan){start, end});
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* A full stop at the end belongs to the sentence. */
static const char *token_end(const char *at)
{
    const char *end = at + strspn(at, TOKEN_BYTES);
    return end > at && end[-1] == '.' ? end - 1 : end;
}

/* scheme://user:password@host. The password may hold an @ or a slash that should have been escaped. */
static bool hide_url_password(TextSearch *search, const char *authority)
{
    const char *colon = authority + strcspn(authority, ":/?# \t\r\n\"'[");
    if (*colon != ':')
        return false;
    const char *password = colon + 1;
    const char *after_port = password + strspn(password, DIGITS);
    bool is_port = after_port > password && (!*after_port || strchr("/?,", *after_port));
    const char *at_sign = NULL;
    const char *at = password;
    for (; !is_port && at - password < MAX_USERINFO_BYTES && !search_is_cut_at(search, at); at++) {
        if (!*at || strchr(" \t\r\n\"'", *at) || (at_sign && strchr("/,", *at)))
            break;
        if (*at == '@')
            at_sign = at;
    }
    if (!at_sign && at > after_port && search_is_cut_at(search, at))
        return hide(search, password, at);
    return at_sign && hide(search, password, at_sign);
}

/* curl -u user:password. Other programs take -u for something else, such as docker's 1000:1000. */
static bool hide_curl_password(TextSearch *search, const char *option, const char *end)
{
    size_t length = (size_t)(end - option);
    bool is_user_option = (length == 2 && option[1] == 'u') || (length == 6 && text_starts_with(option, "--user"));
    size_t before = MIN((size_t)(option - search->start), MAX_COMMAND_BYTES);
    if (!is_user_option || *end != ' ' || !memmem(option - before, before, "curl ", strlen("curl ")))
        return false;
    const char *user = end + strspn(end, " \"'\\");
    const char *colon = user + strcspn(user, ": \t\r\n");
    const char *enders = user[-1] == ' ' ? "\"'\\\r\n \t" : "\"'\\\r\n";
    return *colon == ':' && colon[1] != '$' && hide(search, colon + 1, colon + 1 + strcspn(colon + 1, enders));
}

/* Whoever knows the path of these can post to them. */
static bool hide_webhook_path(TextSearch *search, const char *authority)
{
    static const char *const hooks[] = {"hooks.slack.com/services/", "discord.com/api/webhooks/"};
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        if (text_starts_with(authority, hooks[i]))
            return hide(search, authority + strlen(hooks[i]), token_end(authority));
    return false;
}

/* "the bearer of this letter" is none. */
static bool hide_bearer_token(TextSearch *search, const char *token)
{
    const char *end = token_end(token);
    return (looks_generated(token, end) || end - token >= MIN_KEY_BYTES) && hide(search, token, end);
}

/* The lines that say what it is stay. */
static bool hide_private_key(TextSearch *search, const char *label)
{
    const char *label_end = label + strspn(label, LETTERS DIGITS " ");
    if (!text_starts_with(label_end, "-----") || !memmem(label, (size_t)(label_end - label), "PRIVATE KEY", 11))
        return false;
    const char *body = label_end + strlen("-----");
    const char *end = body;
    while (*end && *end != '"' && *end != '\'' && !text_starts_with(end, "-----END") && !search_is_cut_at(search, end))
        end++;
    return hide(search, body, end);
}

static bool hide_hash(TextSearch *search, const char *start)
{
    const char *end = start + strspn(start, LETTERS DIGITS "$./+=:_-");
    /* Argon2 and scrypt list their costs with commas. */
    while (end[0] == ',' && islower((unsigned char)end[1]) && end[2] == '=')
        end += 1 + strspn(end + 1, LETTERS DIGITS "$./+=");
    return (end - start >= MIN_HASH_BYTES || search_is_cut_at(search, end)) && hide(search, start, end);
}

/* $2b$..., and the other schemes of crypt(3). `scheme` follows the first dollar sign. */
static bool is_crypt_scheme(const char *scheme)
{
    static const char *const schemes[] = {"1$", "2a$", "2b$",   "2x$",    "2y$",     "5$",     "6$", "7$",
                                          "y$", "P$",  "apr1$", "argon2", "scrypt$", "pbkdf2", "H$", "S$"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (text_starts_with(scheme, schemes[i]))
            return true;
    return false;
}

/* PostgreSQL's, Django's and Werkzeug's. */
static bool opens_named_hash(const char *word)
{
    static const char *const openings[] = {"SCRAM-SHA-256$", "pbkdf2_sha256$", "pbkdf2_sha1$", "bcrypt_sha256$",
                                           "argon2$",        "pbkdf2:sha",     "scrypt:32768:"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (*word == *openings[i] && text_starts_with(word, openings[i]))
            return true;
    return false;
}

typedef struct {
    char prefix[12];
    size_t min_length; /* of the whole key */
} KeyFormat;

static bool hide_prefixed_key(TextSearch *search, const char *word, const char *end)
{
    static const KeyFormat formats[] = {
        {"eyJ", 24}, /* a JWT: {" in base64 */
        {"sk_live_", 16},   {"sk_test_", 16}, {"rk_live_", 16}, {"rk_test_", 16}, {"whsec_", 20}, {"sk-", 23},
        {"ghp_", 24},       {"gho_", 24},     {"ghu_", 24},     {"ghs_", 24},     {"ghr_", 24},   {"github_pat_", 30},
        {"glpat-", 20},     {"xoxb-", 16},    {"xoxp-", 16},    {"xoxa-", 16},    {"xoxs-", 16},  {"xapp-", 20},
        {"AKIA", 20},       {"ASIA", 20},     {"AIza", 35},     {"GOCSPX-", 24},  {"ya29.", 24},  {"SG.", 40},
        {"npm_", 36},       {"pypi-Ag", 40},  {"hf_", 34},      {"shpat_", 32},   {"shpss_", 32}, {"dop_v1_", 40},
        {"sb_secret_", 24}, {"sbp_", 40},     {"hvs.", 24},     {"md5", 35}, /* PostgreSQL's old password hash */
    };
    /* No prefix opens with two hex digits, and digests are the commonest long words. */
    if (isxdigit((unsigned char)word[0]) && isxdigit((unsigned char)word[1]))
        return false;
    for (const KeyFormat *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (*word != *format->prefix || !text_starts_with(word, format->prefix))
            continue;
        const char *rest = word + strlen(format->prefix);
        if (*word == 'e' || rest[-1] == '.')
            end = token_end(word);
        bool is_long_enough = (size_t)(end - word) >= format->min_length || search_is_cut_at(search, end);
        /* A name in one letter case is no key: sk-learn-pipeline-example, ASIA_PACIFIC_NORTH_EAST_1. */
        bool is_name = rest + strspn(rest, "abcdefghijklmnopqrstuvwxyz_-") >= end && !strstr(format->prefix, "_live_");
        bool is_aws_like = *word == 'A' && word[1] != 'I';
        if (is_aws_like)
            is_name = rest + strspn(rest, LETTERS DIGITS) < end;
        return is_long_enough && !is_name && hide(search, word, end);
    }
    return false;
}

static bool passes_luhn(const char *digits, size_t count)
{
    int sum = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = digits[count - 1 - i] - '0';
        sum += i % 2 ? digit * 2 % 10 + digit / 5 : digit;
    }
    return sum % 10 == 0;
}

/* One number in ten passes Luhn's check, so the length and the first digits must also be those of a card network. */
static bool is_card_number(const char *digits, size_t count, bool is_grouped)
{
    static const struct {
        int first, last; /* of the leading four digits */
        size_t length;
    } ranges[] = {{4000, 4999, 16}, {5100, 5599, 16}, {2221, 2720, 16}, {3400, 3499, 15},
                  {3700, 3799, 15}, {6011, 6011, 16}, {6200, 6299, 16}, {6440, 6599, 16},
                  {3528, 3589, 16}, {3000, 3059, 14}, {3600, 3699, 14}, {3800, 3999, 14}};
    if (count < MIN_CARD_DIGITS || !passes_luhn(digits, count))
        return false;
    int leading = (digits[0] - '0') * 1000 + (digits[1] - '0') * 100 + (digits[2] - '0') * 10 + (digits[3] - '0');
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (leading >= ranges[i].first && leading <= ranges[i].last &&
            (count == ranges[i].length || (is_grouped && count == MAX_CARD_DIGITS)))
            return true;
    return false;
}

/* By the word before it, or else by its column. */
static bool is_labelled_as_id(const TextSearch *search, const char *number)
{
    const char *limit = number - MIN(MAX_LABEL_BYTES, number - search->start);
    const char *end = number;
    while (end > limit && strchr("\"'\\:=># ", end[-1]))
        end--;
    const char *start = end;
    while (start > limit && is_word_byte(start[-1]))
        start--;
    if (start < end && !is_digit(*start))
        return name_is_of_ids(start, (size_t)(end - start));
    return search->column && name_is_of_ids(search->column, strlen(search->column));
}

static bool is_json_number(const TextSearch *search, const char *number)
{
    return number - search->start >= 3 && (text_starts_with(number - 3, "\": ") || text_starts_with(number - 2, "\":"));
}

/* In one piece, or in groups that open with four digits. An expiry date may follow, so each group could be the last. */
static bool hide_card_number(TextSearch *search, const char *start)
{
    if (start > search->start && start[-1] == '.' && start - 1 > search->start && is_digit(start[-2]))
        return false;
    char digits[MAX_CARD_DIGITS];
    size_t count = 0;
    bool is_grouped = false;
    for (const char *at = start;; at++) {
        for (; is_digit(*at); at++) {
            if (count == MAX_CARD_DIGITS)
                return false;
            digits[count++] = *at;
        }
        bool goes_on = is_word_byte(*at) || (*at == '.' && is_digit(at[1]));
        if (!goes_on && is_card_number(digits, count, is_grouped) && (is_grouped || !is_labelled_as_id(search, start)))
            return search_hide(search,
                               (HiddenSpan){start, at, "\"", !is_grouped && is_json_number(search, start), true});
        if ((*at != ' ' && *at != '-') || !is_digit(at[1]) || (!is_grouped && count != 4))
            return false;
        is_grouped = true;
    }
}

static unsigned add_to_iban_sum(unsigned remainder, char byte)
{
    if (is_digit(byte))
        return (remainder * 10 + (unsigned)(byte - '0')) % 97;
    return (remainder * 100 + (unsigned)(byte - 'A' + 10)) % 97;
}

/* 0 for a country without IBANs. */
static size_t iban_length(const char *country)
{
    static const char lengths[] =
        "AD24AE23AL28AT20AZ28BA20BE16BG22BH22BR29BY28CH21CR22CY28CZ24DE22DK18DO28EE20EG29ES24FI18FO18FR27GB22GE22GI23"
        "GL18GR27GT28HR21HU28IE22IL23IQ23IS26IT27JO30KW30KZ20LB28LC32LI21LT20LU20LV21MC27MD24ME22MK19MR27MT31MU30NL18"
        "NO15PK24PL28PS29PT25QA29RO24RS22SA24SC31SE24SI19SK24SM27TN24TR26UA29VA22VG24XK20";
    for (const char *entry = lengths; *entry; entry += 4)
        if (entry[0] == country[0] && entry[1] == country[1])
            return (size_t)(entry[2] - '0') * 10 + (size_t)(entry[3] - '0');
    return 0;
}

/* ISO 13616: with its first four characters moved to the end, it leaves 1 when divided by 97. */
static bool hide_iban(TextSearch *search, const char *start)
{
    size_t length = iban_length(start);
    const char *at = start + 4;
    unsigned remainder = 0;
    for (size_t count = 4; count < length; count++) {
        at += *at == ' ' && count % 4 == 0;
        if (!is_digit(*at) && !isupper((unsigned char)*at))
            return false;
        remainder = add_to_iban_sum(remainder, *at++);
    }
    for (size_t i = 0; i < 4; i++)
        remainder = add_to_iban_sum(remainder, start[i]);
    return length > 0 && remainder == 1 && !is_word_byte(*at) && hide(search, start, at);
}

static bool opens_iban(const char *word)
{
    return isupper((unsigned char)word[0]) && isupper((unsigned char)word[1]) && is_digit(word[2]) && is_digit(word[3]);
}

bool find_secret_shape(TextSearch *search, const char *word, const char *end)
{
    size_t length = (size_t)(end - word);
    if (*end == ':' && end[1] == '/' && end[2] == '/')
        return hide_url_password(search, end + 3) || hide_webhook_path(search, end + 3);
    if (*end == '$' && word > search->start && word[-1] == '$' && is_crypt_scheme(word))
        return hide_hash(search, word - 1);
    if ((*end == '$' || *end == ':') && opens_named_hash(word))
        return hide_hash(search, word);
    if (is_digit(*word))
        return length >= 4 && length <= MAX_CARD_BYTES && hide_card_number(search, word);
    if (*end == ' ' && length == strlen("bearer") && strncasecmp(word, "bearer", length) == 0)
        return hide_bearer_token(search, end + 1);
    if (*word == '-')
        return text_starts_with(word, "-----BEGIN ") ? hide_private_key(search, end)
                                                     : hide_curl_password(search, word, end);
    if (opens_iban(word))
        return hide_iban(search, word);
    return (length >= MIN_KEY_BYTES || *end == '.') && hide_prefixed_key(search, word, end);
}
