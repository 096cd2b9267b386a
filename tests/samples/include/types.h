#pragma once
#include <stdint.h>
#include <stddef.h>
#include <stdbool.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef volatile u16 vu16;

#define ALIGNED(n) __attribute__((aligned(n)))
#define PACKED __attribute__((packed))
#define ROUND_BITS(n) (((n) + 7) / 8)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PAD(from, to) u8 pad_##from[(to) - (from)]
