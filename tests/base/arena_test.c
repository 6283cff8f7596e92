#include "support/test.h"

#include "base/arena.h"
#include "base/random.h"

#include <stdalign.h>
#include <string.h>

static void blocks_are_zeroed_aligned_and_apart(void **state G_GNUC_UNUSED)
{
    enum { COUNT = 300 };
    g_auto(Arena) arena = {0};
    for (int pass = 0; pass < 2; pass++, arena_reset(&arena)) {
        uint8_t *blocks[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            size_t size = 1 + random_below(random_at(1, i), 9000);
            arena_strdup(&arena, "odd");
            blocks[i] = arena_alloc(&arena, size);
            assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
            assert_true(blocks[i][0] == 0 && memcmp(blocks[i], blocks[i] + 1, size - 1) == 0);
            memset(blocks[i], (uint8_t)(i | 1), size);
        }
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(blocks[i][random_below(random_at(1, i), 9000)], (uint8_t)(i | 1));
    }
}

static void a_steady_loop_reuses_its_block(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    arena_alloc(&arena, 10);
    void *large = arena_alloc(&arena, 100000);
    arena_reset(&arena);
    assert_ptr_equal(arena_alloc(&arena, 100000), large);
}

static void copies_text(void **state G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    assert_string_equal(arena_strndup(&arena, "abcdef", 3), "abc");
    assert_string_equal(arena_printf(&arena, "%s-%d", "a", 1), "a-1");
    assert_null(arena_strdup(&arena, NULL));
}

static void count_call(void *counter)
{
    ++*(int *)counter;
}

static void destroys_what_it_owns_once(void **state G_GNUC_UNUSED)
{
    Arena arena = {0};
    int calls = 0;
    assert_ptr_equal(arena_own(&arena, &calls, count_call), &calls);
    arena_own(&arena, NULL, count_call);
    arena_reset(&arena);
    assert_int_equal(calls, 1);
    arena_clear(&arena);
    assert_int_equal(calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_are_zeroed_aligned_and_apart),
                                       cmocka_unit_test(a_steady_loop_reuses_its_block),
                                       cmocka_unit_test(copies_text),
                                       cmocka_unit_test(destroys_what_it_owns_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
