#include "base/digest.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <sys/random.h>
#include <unistd.h>

static const char hex_digits[] = "0123456789abcdef";

static void write_hex(char *out, const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        *out++ = hex_digits[bytes[i] >> 4];
        *out++ = hex_digits[bytes[i] & 15];
    }
    *out = '\0';
}

char *digest_sha256(const TALLOC_CTX *ctx, const char *bytes, size_t length)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    memory_checked(SHA256((const unsigned char *)bytes, length, hash));
    char *hex = NEW_ARRAY(ctx, char, SHA256_HEX_LENGTH + 1);
    write_hex(hex, hash, sizeof hash);
    return hex;
}

bool digest_equal_secrets(const char *a, const char *b)
{
    unsigned char hashes[2][SHA256_DIGEST_LENGTH];
    memory_checked(SHA256((const unsigned char *)a, strlen(a), hashes[0]));
    memory_checked(SHA256((const unsigned char *)b, strlen(b), hashes[1]));
    return CRYPTO_memcmp(hashes[0], hashes[1], SHA256_DIGEST_LENGTH) == 0;
}

void digest_random(char *out, size_t digits)
{
    unsigned char bytes[32];
    if (getentropy(bytes, sizeof bytes) != 0)
        abort();
    write_hex(out, bytes, MIN(digits / 2, sizeof bytes));
}

bool digest_is_hex(const char *text, size_t digits)
{
    return strspn(text, hex_digits) >= digits;
}
