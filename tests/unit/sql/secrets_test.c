#include "unit.h"

#include "sql/secrets.h"

static void columns_are_judged_by_their_words(void **state)
{
    (void)state;
    static const char *const secret[] = {
        "password", "passwordHash", "PASSWD",      "user_pwd",    "APIKey",
        "api_key2", "apikey",       "accessToken", "token_hash",  "client_secret",
        "secret",   "authtoken",    "secretKey",   "private_key", "reset password token"};
    static const char *const harmless[] = {"token_count", "tokenCount", "input_tokens",       "secretary",
                                           "api_key_id",  "key",        "has_password",       "tokenizer",
                                           "passenger",   "token_type", "password_changed_at"};
    const TextList none = {0};
    for (size_t i = 0; i < COUNT_OF(secret); i++)
        if (!secret_column(secret[i], &none))
            fail_msg("%s should be secret", secret[i]);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (secret_column(harmless[i], &none))
            fail_msg("%s should not be secret", harmless[i]);
    assert_true(secret_column("Holder_SSN", &(TextList){(const char *[]){"*_ssn"}, 1}));
}

static void passwords_are_masked_in_text(void **state)
{
    static const char *const cases[][2] = {
        {"host=h password=abc port=1", "host=h password=<redacted> port=1"},
        {"password = 'a \\' b' x", "password = '<redacted>' x"},
        {"ALTER ROLE r PASSWORD E'it''s' LOGIN", "ALTER ROLE r PASSWORD E'<redacted>' LOGIN"},
        {"ALTER ROLE r PASSWORD $$abc$$", "ALTER ROLE r PASSWORD <redacted>"},
        {"postgres://u:p@ss@h:5/d", "postgres://u:<redacted>@h:5/d"},
        {"postgres://h:5/d WHERE password = $1", "postgres://h:5/d WHERE password = $1"},
        {"SELECT password FROM t", "SELECT password FROM t"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(secret_mask_passwords(*state, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(columns_are_judged_by_their_words), TEST(passwords_are_masked_in_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
