/* Work that is all in the program's own code, where probes cost most. The argument names a kind. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 20, SIDE = 320 };

static uint32_t numbers[COUNT], slots[2 * COUNT];
static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

static uint32_t next_random(void)
{
    static uint32_t state = 1;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static void sort(uint32_t *items, long count)
{
    while (count > 1) {
        uint32_t pivot = items[count / 2];
        long low = 0, high = count - 1;
        while (low <= high) {
            while (items[low] < pivot)
                low++;
            while (items[high] > pivot)
                high--;
            if (low <= high) {
                uint32_t kept = items[low];
                items[low++] = items[high];
                items[high--] = kept;
            }
        }
        sort(items, high + 1);
        items += low;
        count -= low;
    }
}

static uint32_t sorting(void)
{
    sort(numbers, COUNT);
    return numbers[COUNT / 2];
}

static uint32_t hashing(void)
{
    uint32_t found = 0;
    for (int i = 0; i < COUNT; i++) {
        uint32_t key = numbers[i] % COUNT + 1, at = key * 2654435761U % (2 * COUNT);
        while (slots[at] && slots[at] != key)
            at = (at + 1) % (2 * COUNT);
        if (slots[at])
            found++;
        slots[at] = key;
    }
    return found;
}

static uint32_t scanning(void)
{
    const unsigned char *text = (const unsigned char *)numbers;
    uint32_t tokens = 0;
    int is_quoted = 0;
    for (size_t i = 0; i < sizeof numbers; i++) {
        switch (text[i]) {
        case '"':
            is_quoted = !is_quoted;
            break;
        case ',':
        case '\n':
            tokens += !is_quoted;
            break;
        default:
            if (text[i] >= '0' && text[i] <= '9' && !is_quoted)
                tokens += 2;
        }
    }
    return tokens;
}

static uint32_t multiplying(void)
{
    for (int i = 0; i < SIDE * SIDE; i++)
        left[i / SIDE][i % SIDE] = right[i % SIDE][i / SIDE] = numbers[i] % 10;
    for (int row = 0; row < SIDE; row++)
        for (int k = 0; k < SIDE; k++)
            for (int column = 0; column < SIDE; column++)
                product[row][column] += left[row][k] * right[k][column];
    return (uint32_t)product[1][1];
}

static uint32_t queens(uint32_t columns, uint32_t rising, uint32_t falling)
{
    uint32_t ways = columns == 0x7ff;
    for (uint32_t bit = 1; bit < 0x800; bit <<= 1)
        if (!(bit & (columns | rising | falling)))
            ways += queens(columns | bit, (rising | bit) << 1, (falling | bit) >> 1);
    return ways;
}

static uint32_t recursing(void)
{
    return queens(numbers[0] & 1, 0, 0) + queens(0, 0, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint32_t (*run)(void);
        int rounds;
    } kinds[] = {{"sorting", sorting, 4},
                 {"hashing", hashing, 30},
                 {"scanning", scanning, 30},
                 {"multiplying", multiplying, 20},
                 {"recursing", recursing, 40}};
    for (size_t kind = 0; argc > 1 && kind < sizeof kinds / sizeof *kinds; kind++) {
        for (int round = 0; strcmp(argv[1], kinds[kind].name) == 0 && round < kinds[kind].rounds; round++) {
            for (int i = 0; i < COUNT; i++)
                numbers[i] = next_random();
            printf("%u\n", kinds[kind].run());
        }
    }
    return 0;
}
