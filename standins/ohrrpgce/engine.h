/* A stand-in for the OHRRPGCE: our own C, written from a description of the engine's behaviour. */
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef struct { const char *text; int length, capacity; } String;
typedef struct File File;

/* Imports. The harness answers each. */
void *calloc(size_t count, size_t size);
int strcmp(const char *a, const char *b);
size_t strlen(const char *text);
int sprintf(char *to, const char *format, ...);
unsigned long strtoul(const char *text, char **end, int base);
long lrint(double value);
long long llrint(double value);
double floor(double value);
File *fopen(const char *path, const char *mode);
size_t fread(void *to, size_t size, size_t count, File *file);
int fgetc(File *file);
int fseek(File *file, long offset, int whence);
long ftell(File *file);
int fclose(File *file);
void DEBUG(String *line), DEBUGINFO(String *line), send_lump_modified_msg(const char *path);
int ISFILE(String *path), SAFEKILL(String *path), LOCAL_FILE_MOVE(String *from, String *to);
File *BUFFERED_OPEN(String *path);
void BUFFERED_WRITE(File *file, const void *data, int size), BUFFERED_PUTC(File *file, int byte);
void BUFFERED_SEEK(File *file, int position), BUFFERED_CLOSE(File *file);
int BUFFERED_TELL(File *file);

enum { NONE, INTEGER = 4, DOUBLE, STRING };

typedef struct Node {
    int name, type, count, length, first_child;
    union { int64_t integer; double real; char *text; };
    struct Node *children, *next;
} Node;

typedef struct {
    uint8_t *data;
    int size, at, lazy, name_count;
    const char *names[512];
    Node *root;
} Document;

Document *load_document(const char *path, int lazy);
void save_document(Document *document, File *file);
int intern(Document *document, const char *name);
Node *children(Document *document, Node *parent);
Node *child_named(Document *document, Node *parent, const char *name);
Node *append(Document *document, Node *parent, const char *name, int value);
int64_t integer(const Node *node);
