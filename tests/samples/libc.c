/* Passes each call on to the C library, so that tests can make it from inside a shared object. */
#define PASS(name) __asm__(".global call_" #name "\n.type call_" #name ", %function\ncall_" #name ": b " #name "(PLT)");

const char stand_in_mark[] = "TWINRUN STAND-IN";

PASS(malloc) PASS(calloc) PASS(realloc) PASS(free)
PASS(memcpy) PASS(memmove) PASS(memset) PASS(memcmp) PASS(memchr)
PASS(strlen) PASS(strcmp) PASS(strncmp) PASS(strcpy) PASS(strncpy) PASS(strcat) PASS(strdup)
PASS(strchr) PASS(strrchr) PASS(strstr) PASS(strtol) PASS(strtoul) PASS(atoi) PASS(sprintf) PASS(snprintf)
PASS(fopen) PASS(fclose) PASS(fread) PASS(fwrite) PASS(fgetc) PASS(fputc) PASS(fseek) PASS(ftell) PASS(feof)
PASS(remove) PASS(rename) PASS(lrint) PASS(llrint) PASS(floor) PASS(ceil) PASS(time) PASS(rand)

void *malloc(unsigned size), *fopen(const char *path, const char *mode);
int fgetc(void *file), fputc(int byte, void *file);

void copy_upper(void) {
    void *in = fopen("in", "r"), *out = fopen("out", "w");
    for (int byte; in && (byte = fgetc(in)) >= 0;) fputc(byte & ~0x20, out);
}

int read_unset(void) { return *(volatile int *)malloc(4); }

void overrun(void) { ((volatile char *)malloc(4))[4] = 1; }
