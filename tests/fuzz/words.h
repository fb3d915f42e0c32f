/* Mutates whole words half of the time. SQL with a damaged keyword is refused at once, and tests little. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* The first place at or after `at` that is not inside a word. */
static size_t word_end(const uint8_t *data, size_t size, size_t at)
{
    while (at < size && !strchr(" \n(),;", data[at]))
        at++;
    return at < size ? at : size;
}

static size_t after_words(const uint8_t *data, size_t size, size_t at, int count)
{
    for (int i = 0; i < count; i++)
        at = word_end(data, size, at + 1);
    return at;
}

/* Puts up to three words of the input in place of up to three others. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint8_t words[128];
    if (size == 0 || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t from = word_end(data, size, rand_r(&seed) % size);
    size_t length = after_words(data, size, from, rand_r(&seed) % 4) - from;
    size_t start = word_end(data, size, rand_r(&seed) % size);
    size_t end = after_words(data, size, start, rand_r(&seed) % 4);
    if (length > sizeof(words) || start + length + (size - end) > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memcpy(words, data + from, length);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, words, length);
    return start + length + (size - end);
}
