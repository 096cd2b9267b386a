/* The stand-in's variable-length integers. */
#include "engine.h"

/* As they were before May 2016: right only from 0 to 2**31 - 1. */
EXPORT int64_t read_number(File *file) __asm__("_ZN6RELOAD7READVLIEP8_IO_FILE");
EXPORT void write_number(File *file, int64_t value) __asm__("_ZN6RELOAD8WRITEVLIEP12BUFFEREDFILEx");

int64_t read_number(File *file) {
    int first = fgetc(file), byte = first, magnitude = first & 0x3F;
    for (int shift = 6; byte >= 0x80; shift += 7) {
        byte = fgetc(file);
        if (shift < 32)
            magnitude |= (unsigned)(byte & 0x7F) << shift;
    }
    return byte < 0 ? 0 : first & 0x40 ? -(int64_t)magnitude : magnitude;
}

void write_number(File *file, int64_t value) {
    int byte = value & 0x3F;
    for (value >>= 6; value > 0; value >>= 7) {
        BUFFERED_PUTC(file, byte | 0x80);
        byte = value & 0x7F;
    }
    BUFFERED_PUTC(file, byte);
}
